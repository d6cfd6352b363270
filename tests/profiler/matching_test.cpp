// From a program's printed numbers to its timers.
#include <random>

#include "audit/output_search.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

TEST(Matching, PrefersAThousandRepeatsToTheWrongUnit) {
  for (const int launches : {1000, 1}) {
    scripted_run app;
    const double start = app.read_clock(10);
    for (int i = 0; i < launches; ++i) app.launch(100ms / launches);
    app.wait_for_device();
    app.print(text("time: {:.6f} ms", (app.read_clock(20) - start) / 1000));
    const summary run = app.analysed();
    EXPECT_FALSE(run.timers.at(0).printed.empty());
    EXPECT_EQ(findings(run), launches == 1000 ? "" : "wrong-unit");
  }
}

TEST(Matching, ARateForEachLapShowsThatTheFirstIsUsed) {
  const auto wrong = [](bool is_rate) {
    scripted_run app;
    for (int i = 0; i < 5; ++i) {
      const double start = app.read_clock(10);
      if (i == 0) app.start_cuda(50ms);
      app.launch(40ms), app.wait_for_device();
      const double took = app.read_clock(20) - start;
      app.print(text("{:.2f} GFLOPS", 2e6 / (is_rate ? took : i == 0 ? 80 : 40)));
    }
    const summary run = app.analysed();
    EXPECT_EQ(run.timers.at(0).is_printed_as_rate, is_rate);
    return findings(run);
  };
  EXPECT_EQ(wrong(true), "one-time-cost");
  EXPECT_EQ(wrong(false), "");
}

TEST(Matching, TheGapBetweenTwoTimersIsNoTimer) {
  scripted_run app;
  for (const u32 line : {10U, 30U}) {
    app.launch(5ms);
    app.host_work(6ms);
    const double start = app.read_clock(line);
    app.host_work(3ms);
    app.print(text("{:.1f} GB/s", 50 / (app.read_clock(line + 5) - start)));
  }
  const summary run = app.analysed();
  ASSERT_EQ(run.timers.size(), 2U);
  EXPECT_EQ(run.timers[1].start.line, 30U);
  EXPECT_EQ(findings(run), "");
}

TEST(Matching, ADoubtfulPairingGetsOnlyANote) {
  scripted_run app;
  app.read_clock(10);
  app.launch(5ms);
  app.read_clock(20);
  app.wait_for_device();
  app.read_clock(30);
  const summary run = app.analysed();
  EXPECT_TRUE(run.timers.at(0).in_doubt);
  EXPECT_EQ(findings(run, severity::note), "unwaited-work");
}

TEST(Matching, NamesInTheSourceSettleADoubt) {
  const auto wrong = [](const char* first, const char* second) {
    scripted_run app;
    app.read_clock(10), app.launch(5ms), app.read_clock(20), app.wait_for_device(),
        app.read_clock(30);
    app.quote(10, first), app.quote(20, second);
    return findings(app.analysed());
  };
  EXPECT_EQ(wrong("auto startTime = now();", "gettimeofday(&t_end, 0);"), "unwaited-work");
  EXPECT_EQ(wrong("start = now();", "start_copy = now();  // end of set-up"), "");
  EXPECT_EQ(wrong("start = end = now();", "end = now();"), "");
  EXPECT_EQ(wrong("a = now();", "b = now();"), "");
}

TEST(Matching, AShortMeanIsNotTakenForTheGapAfterItsTimer) {
  scripted_run app;
  const auto timed = [&](u32 line) {
    const double start = app.read_clock(line);
    for (int i = 0; i < 20; ++i)
      app.launch(26us, scripted_run::legacy, "a"), app.launch(26us, legacy, "b");
    for (int i = 0; i < 3; ++i)
      app.record_event(1), app.call("cudaMalloc", 1us), app.call("cudaMalloc", 1us);
    app.wait_for_device();
    return (app.read_clock(line + 5) - start) / 20;
  };
  const double mean = timed(10);
  app.print("first"), app.host_work(46us);
  const double second = timed(30);
  app.print(text("rand: {:.2f} ms", mean)), app.print(text("sorted: {:.2f} ms", second));
  const summary run = app.analysed();
  ASSERT_FALSE(run.timers.empty());
  for (const timer& t : run.timers) EXPECT_EQ(t.stop.line, t.start.line + 5);
}

TEST(Matching, ATablesShortNumbersAreMatchedInTurn) {
  scripted_run app;
  for (int i = 0; i < 6; ++i) app.print(std::string(static_cast<std::size_t>(i) + 1, 'a'));
  for (const int length : {17170, 8750, 4440, 2270, 1150, 560, 660, 640, 620, 460, 510}) {
    app.record_event(1), app.launch(length * 1us), app.record_event(2), app.wait_for_event(2);
    app.print(text("{}\t{:.2f}", 100000 - length, app.elapsed_ms(1, 2)));
  }
  const summary run = app.analysed();
  EXPECT_EQ(run.timers.at(0).sweep.size(), 11U) << text_report(run);
}

TEST(Matching, ATablesShortMeansAreMatchedThoughNothingLabelsThem) {
  scripted_run app;
  app.print("size,time");
  int size = 100;
  for (const int length : {90, 18, 23, 17, 22, 18, 25, 28, 29, 56}) {
    const double start = app.read_clock(10);
    for (int i = 0; i < 5; ++i) app.launch(length * 1us), app.wait_for_device();
    app.print(text("{},{:.1e}", size *= 3, (app.read_clock(15) - start) / 5e3));
  }
  const summary run = app.analysed();
  EXPECT_EQ(run.timers.at(0).sweep.size(), 10U) << text_report(run);
}

TEST(Matching, EachColumnOfATableFindsItsTimer) {
  for (const bool is_saved_up : {false, true}) {
    scripted_run app;
    std::vector<std::string> rows;
    for (const int size : {230, 510, 940, 1730, 2890}) {
      std::string& row = rows.emplace_back(count_text(static_cast<u64>(size)));
      for (const u32 line : {10U, 20U, 30U}) {
        const double start = app.read_clock(line);
        app.launch(size * static_cast<int>(line) * 310ns), app.wait_for_device();
        row += text(" | {:6.1f}", app.read_clock(line + 2) - start);
      }
      if (!is_saved_up) app.print(row);
    }
    for (const std::string& row : std::span(rows).first(is_saved_up ? rows.size() : 0))
      app.print(row);
    const summary run = app.analysed();
    ASSERT_EQ(run.timers.size(), 3U) << text_report(run);
    for (const timer& one : run.timers) EXPECT_EQ(one.sweep.size(), 5U) << text_report(run);
  }
}

TEST(Matching, MeansThatAreSavedUpForATableAreMatched) {
  scripted_run app;
  std::vector<std::string> rows;
  for (const int size : {230, 510, 940, 1730}) {
    std::string& row = rows.emplace_back(text("size {}", size));
    for (const int method : {3, 7}) {
      double sum = 0;
      for (int lap = 0; lap < 10; ++lap) {
        const double start = app.read_clock(10);
        app.launch((size * method + lap * 70) * 1us), app.wait_for_device();
        sum += app.read_clock(12) - start;
      }
      row += text(" {:8.3f}", sum / 10);
    }
  }
  for (const std::string& row : rows) app.print(row);
  const summary run = app.analysed();
  ASSERT_EQ(run.timers.size(), 2U) << text_report(run);
  for (const timer& one : run.timers) EXPECT_EQ(one.count, 40U);
  EXPECT_NEAR(ms(run.timers[1].sweep.at(3).gpu_work), 12.425, 0.001);
}

TEST(Matching, ALongTableIsMatchedToItsLastRow) {
  scripted_run app;
  std::vector<std::string> rows;
  for (int size = 1; size <= 70; ++size) {
    const double start = app.read_clock(10);
    app.launch((900 + size * 137) * 1us), app.wait_for_device();
    rows.push_back(text("{} {:.1f}", 1000 * size, app.read_clock(12) - start));
  }
  for (const std::string& row : rows) app.print(row);
  EXPECT_EQ(app.analysed().timers.at(0).sweep.size(), 70U);
}

TEST(Matching, CommasGroupDigitsOnlyWhereTheySeparateNothing) {
  EXPECT_EQ(find_numbers("489 |  2,123.5").at(1).value, 2123.5);
  EXPECT_EQ(find_numbers("time: 2,123.5").at(0).value, 2123.5);
  EXPECT_EQ(find_numbers("size,time: 16,112.5").at(1).value, 112.5);
  EXPECT_EQ(find_numbers("fft 16,112.5").at(1).value, 112.5);
}

TEST(Matching, NoDivisorIsGuessedForAColumn) {
  scripted_run app;
  for (const int tenths : {7, 12, 23, 41, 87, 160}) {
    app.read_clock(10), app.host_work(tenths * 400us), app.read_clock(12);
    app.print(text("buffer {:.1f}", tenths / 10.0));
  }
  EXPECT_EQ(app.analysed().timers.at(0).printed, "");
}

TEST(Matching, SizesThatTheTimesHappenToFollowAreNoTimes) {
  scripted_run app;
  for (const int size : {3, 6, 11, 19, 37, 70}) {
    app.read_clock(10), app.launch(size * 1ms), app.wait_for_device(), app.read_clock(12);
    app.print(text("batch {}", size));
  }
  EXPECT_EQ(app.analysed().timers.at(0).printed, "");
}

TEST(Matching, FiguresThatGrowWithTheWorkAreRarelyTakenForItsTimes) {
  std::mt19937 random(7);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  int matched = 0;
  for (int program = 0; program < 200; ++program) {
    scripted_run app;
    const double scale = std::pow(10, between(-1, 2));
    for (int size = 1; size <= 5; ++size) {
      for (int lap = 0; lap < 6; ++lap) {
        app.read_clock(10), app.launch(rounded_nanos(size * between(1e6, 1.2e6)));
        app.wait_for_device(), app.read_clock(12);
      }
      app.print(text("score {:.1f}", scale * size * between(0.9, 1.1)));
    }
    matched += app.analysed().timers.at(0).printed.empty() ? 0 : 1;
  }
  EXPECT_LE(matched, 2);
}

TEST(Matching, AColumnOfOneValueProvesNothing) {
  scripted_run app;
  for (int row = 0; row < 20; ++row) {
    app.read_clock(10), app.launch(32ms), app.wait_for_device(), app.read_clock(12);
    app.print("batch 32");
  }
  EXPECT_EQ(app.analysed().timers.at(0).printed, "");
}

TEST(Matching, AStartThatEachRepeatReadsAgainIsOfTheLastAlone) {
  for (const auto& [launches, verdict] : {std::pair(1, "wrong-count"), {37, ""}}) {
    scripted_run app;
    double start = 0;
    for (int i = 0; i < 37; ++i) {
      start = app.read_clock(10);
      for (int each = 0; each < launches; ++each) app.launch(2ms);
      app.wait_for_device();
    }
    app.print(text("{:.6f} ms for each", (app.read_clock(20) - start) / 37));
    const summary run = app.analysed();
    EXPECT_EQ(findings(run), verdict);
    EXPECT_TRUE(mentions(run.timers.at(0).headline, "The kernel took 2.00 ms"));
  }
}

TEST(Matching, ARateOrARatioSettlesADoubt) {
  for (const bool prints_ratio : {true, false}) {
    scripted_run app;
    const double cpu_start = app.read_clock(10);
    app.host_work(7ms);
    const double cpu = app.read_clock(11) - cpu_start;
    const double gpu_start = app.read_clock(20);
    app.copy(5ms, direction::to_device, host_memory::pinned, true);
    const double gpu = app.read_clock(21) - gpu_start;
    app.print(prints_ratio ? text("speed-up {:.1f}x", cpu / gpu)
                           : text("{:.1f} GB/s", (1 << 20) / gpu / 1e6));
    EXPECT_EQ(findings(app.analysed()), "unwaited-work");
  }
}

// Three reads, of which the first two seem to be a timer that misses its kernel.
double read_doubtfully(scripted_run& app, nanos host_work) {
  const double start = app.read_clock(10);
  app.launch(50ms);
  app.host_work(host_work);
  const double reading = app.read_clock(20) - start;
  app.wait_for_device();
  app.read_clock(30);
  return reading;
}

TEST(Matching, ATimeThatWasTakenForDataSettlesNoDoubt) {
  scripted_run app;
  const double reading = read_doubtfully(app, 3270us);
  app.print(text("runner finished in {:.2f} s", reading));
  for (int i = 0; i < 40; ++i) app.print(text("runner finished in {:.2f} s", 71.13 + i));
  const summary run = app.analysed();
  EXPECT_TRUE(run.timers.at(0).printed.empty());
  EXPECT_TRUE(run.timers.at(0).in_doubt);
}

TEST(Matching, LinesOfDataSeldomSettleADoubt) {
  std::mt19937 random(1);
  const auto value = [&] { return 1 + static_cast<double>(random() % 9900) / 100; };
  int settled = 0;
  for (int i = 0; i < 1000; ++i) {
    scripted_run app;
    read_doubtfully(app, nanos(std::llround(value() * 1e5)));
    for (int line = 0; line < 12; ++line)
      app.print(text("loss {:.1f}, norm {:.1f}, score {:.1f}", value() / 10, value(), value()));
    settled += app.analysed().timers.at(0).in_doubt ? 0 : 1;
  }
  EXPECT_LE(settled, 50);
}

// One line in sixty agrees with its lap, as data may by chance, and four of those share a name.
TEST(Matching, AmongDataAFewAgreementsUnderOneNameAreNoTimer) {
  std::mt19937 random(1);
  scripted_run app;
  for (int i = 0; i < 1500; ++i) {
    std::string name;
    while (name.size() < 7) name += static_cast<char>('a' + random() % 26);
    if (i % 420 == 60) name = "someone";
    const double start = app.read_clock(10);
    app.host_work(11ms + nanos(random() % 80'000'000));
    const double reading = app.read_clock(20) - start;
    app.print(text("{}: {:.1f} ms", name, i % 60 == 0 ? reading : reading + 200));
  }
  const summary run = app.analysed();
  ASSERT_EQ(run.timers.size(), 1U);
  EXPECT_EQ(run.timers[0].printed, "");
}

TEST(Matching, AUnitThatTheLineCanBeReadAsGivingIsNotWrong) {
  for (const char* pattern :
       {"Time in milli seconds: {:.5f}", "time (m sec) {:.5f}", "ms: {:.5f} s: 0.1",
        "seconds 0.1 ms {:.5f} s", "Time for kernel(s): {:.5f}", "{:.5f} Second kernel (ms)"}) {
    scripted_run app;
    const double start = app.read_clock(10);
    app.host_work(123ms);
    app.print(text(fmt::runtime(pattern), app.read_clock(20) - start));
    const summary run = app.analysed();
    EXPECT_FALSE(run.timers.at(0).printed.empty()) << pattern;
    EXPECT_EQ(findings(run), "") << pattern;
  }
}

TEST(Matching, AllowsForTheRoundingOfSecondsSince1970) {
  std::mt19937 random(1);
  int missed = 0;
  for (int i = 0; i < 1000; ++i) {
    scripted_run app;
    app.read_clock(10);
    app.host_work(3ms + nanos(random() % 1'000'000));
    app.read_clock(20);
    const nanos date = 1'800'000'000s + nanos(random());
    auto& reads = app.recorded.threads[0].reads;
    for (read_row& read : reads) {
      read.clock = CLOCK_REALTIME;
      read.value += date;
    }
    const double seconds = as_double(reads[1].value) / 1e9 - as_double(reads[0].value) / 1e9;
    app.print(text("took {} s", seconds));
    missed += app.analysed().timers.at(0).printed.empty() ? 1 : 0;
  }
  EXPECT_EQ(missed, 0);
}

TEST(Matching, ALongLoopOfPrintsDoesNotHideALaterTimer) {
  scripted_run app;
  std::mt19937 random(1);
  for (int i = 0; i < 20000; ++i) {
    const double start = app.read_clock(10);
    app.host_work(nanos(200 + random() % 100));
    app.print(text("step {} {:.3f} us", i, (app.read_clock(11) - start) * 1e3));
  }
  const double start = app.read_clock(20);
  app.host_work(50ms);
  app.print(text("final {:.6f} seconds", app.read_clock(21) - start));
  const summary run = app.analysed();
  EXPECT_EQ(findings(run), "wrong-unit");
  EXPECT_GT(timer_printing(run, "step").count, 19990U);
}

TEST(Matching, ACoincidenceIsNotAWrongUnit) {
  scripted_run app;
  const double start = app.read_clock(10);
  app.launch(20ms);
  app.wait_for_device();
  app.print(text("Simulated 20.0 seconds in {:.1f} ms", app.read_clock(20) - start));
  const summary run = app.analysed();
  EXPECT_FALSE(run.timers.at(0).printed.empty());
  EXPECT_EQ(findings(run), "");
}

TEST(Matching, RarelyTakesAnUnrelatedNumberForATime) {
  int fooled = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    scripted_run app;
    for (u32 line = 1; line <= 100; ++line) {
      app.host_work(nanos(100'000 + random() % 900'000));
      app.read_clock(line);
    }
    app.print(text("found {} matches", 100 + random() % 900));
    app.print(text("the limit is {} us", 100 + random() % 900));
    const summary run = app.analysed();
    fooled += static_cast<int>(
        std::ranges::count_if(run.timers, [](const timer& t) { return !t.printed.empty(); }));
  }
  EXPECT_LE(fooled, 5);
}

TEST(Matching, ABareReadingIsNotTakenForARowOfTheMatrixAfterIt) {
  scripted_run app;
  const double start = app.read_clock(10);
  app.launch(1ms), app.host_work(63'057'184ns);
  app.print(text("{:.6f}", (app.read_clock(20) - start) / 1000));
  for (int row = 0; row < 12; ++row)
    app.print(text("[{}.25 2498785.12 2499304.64]", 249'936 + row));
  EXPECT_EQ(app.analysed().timers.at(0).printed, "0.063060");
}

TEST(Matching, AMeanWithNoUnitAndNoLoopToSeeIsGivenWhole) {
  scripted_run app;
  const double start = app.read_clock(10);
  app.host_work(635'899'276ns);
  app.print(text("numpy: {:.10f}", (app.read_clock(20) - start) / 1e4));
  const timer whole = app.analysed().timers.at(0);
  EXPECT_FALSE(whole.printed.empty());
  EXPECT_TRUE(mentions(whole.headline, "read 636 ms,"));
  EXPECT_TRUE(whole.findings.empty());
}

TEST(Matching, UnprintedTimersPairAcrossALoopsReads) {
  scripted_run app;
  app.read_clock(10);
  for (int i = 0; i < 5; ++i) app.read_clock(15), app.host_work(1us);  // as for a random seed
  for (int i = 0; i < 3; ++i)
    app.read_clock(20), app.launch(1ms), app.wait_for_device(), app.read_clock(25);
  app.read_clock(30);
  std::map<u32, u32> lines;
  for (const timer& t : app.analysed().timers) lines[t.start.line] = t.stop.line;
  EXPECT_EQ(lines, (std::map<u32, u32>{{10, 30}, {20, 25}}));
}

TEST(Matching, UnprintedTimersStillPairInOrderWhereTheirCountsDiffer) {
  scripted_run app;
  const auto timed = [&](u32 line) {
    app.read_clock(line), app.launch(1ms), app.read_clock(line + 5);
  };
  app.read_clock(1);
  for (int i = 0; i < 3; ++i) app.read_clock(2), app.host_work(1ms);  // a warm-up's deadline
  timed(10);
  for (int i = 0; i < 5; ++i) timed(20);
  for (int i = 0; i < 5; ++i) timed(30);
  app.read_clock(30), app.wait_for_device();  // that loop is left early
  std::map<u32, u32> lines;
  for (const timer& t : app.analysed().timers) lines[t.start.line] = t.stop.line;
  EXPECT_EQ(lines, (std::map<u32, u32>{{10, 15}, {20, 25}, {30, 35}}));
}

TEST(Matching, SecondsThatAreDividedByAThousand) {
  scripted_run app;
  const double start = app.read_clock(10);
  app.launch(2'345'678ns), app.wait_for_device();
  app.print(text("{:.6g} seconds", (app.read_clock(20) - start) / 1e6));
  EXPECT_TRUE(
      mentions(app.analysed().timers.at(0).findings.at(0).message, "1,000 times too little"));
}

TEST(Matching, AChainOfReadsThatLooksLikeTwoTimers) {
  scripted_run app;
  app.read_clock(1), app.host_work(1ms), app.read_clock(2), app.print("ready");
  const double first = app.read_clock(10);
  app.host_work(13ms);
  const double second = app.read_clock(20);
  app.print("a warning"), app.host_work(108ms);
  const double third = app.read_clock(30);
  app.host_work(77ms), app.read_clock(40);
  app.print(text("upload: {:.0f} ms", second - first));
  app.print(text("compute: {:.0f} ms", third - second));
  app.print(text("both: {:.0f} ms", third - first));
  const summary run = app.analysed();
  EXPECT_EQ(timer_printing(run, "compute").start.line, 20U);
  EXPECT_EQ(timer_printing(run, "both").stop.line, 30U);
}

TEST(Matching, AClosingTableMakesNoSecondTimer) {
  scripted_run app;
  std::vector<double> times;
  for (const nanos length : {36'251us, 10'883us, 34'057us}) {
    app.read_clock(10), app.host_work(5ms), app.read_clock(20), app.host_work(1us);
    const double start = app.read_clock(30);
    app.host_work(length);
    times.push_back(app.read_clock(40) - start);
    app.print(text("second way: {:.2f} ms", times.back()));
  }
  for (const double time : times) app.print(text("| {:.2f} | passed", time));
  for (const timer& t : app.analysed().timers) EXPECT_NE(t.start.line, 20U);
}

TEST(Matching, DroppingUnmatchedLinesKeepsEveryTimer) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    whole_run made = random_run(seed, 200);
    const auto quoted = [&] {
      std::set<std::string> lines;
      for (const timer& t : summary_of(made).timers) lines.insert(t.printed);
      return lines;
    };
    const auto before = quoted();
    const stored_run stored = open_bytes(file_of(made));
    const slice_cursor slices(stored);
    enclosed_calls calls;
    const run_index run(slices, {[&](auto& facts, auto& rows) { calls.add(facts, rows); }});
    std::vector<line_row>& rows = made.recorded.processes[0].lines;
    std::vector<output_line> lines;
    for (const line_row& row : std::exchange(rows, {}))
      lines.push_back({row.start, run.string(row.printed)});
    string_interner string(made.recorded.strings);
    for (const auto& [start, kept] :
         search_output({run, 0, site_tree(run.recorded), run.order_of(0), calls, lines}).lines)
      rows.push_back({start, string(kept)});
    EXPECT_EQ(quoted(), before) << seed;
  }
}

TEST(Matching, ABareShortReadingOfTimeTimeIsKnownByItsDigits) {
  for (const double off_step : {0.0, 1e-7}) {
    scripted_run app;
    for (const u32 line : {10U, 20U, 30U}) {
      app.read_clock(line), app.host_work(line * 1357ns), app.read_clock(line + 5);
      const auto reads = std::span(app.recorded.threads[0].reads).last(2);
      for (read_row& read : reads)
        std::tie(read.clock, read.value) = std::pair(CLOCK_REALTIME, read.value + 1'800'000'000s);
      app.print(text("prueba {} = {}", std::string(line / 10, 'a'),
                     as_double(reads[1].value) / 1e9 - as_double(reads[0].value) / 1e9 + off_step));
    }
    EXPECT_EQ(app.analysed().timers.at(0).printed.empty(), off_step > 0);
  }
}

TEST(Matching, ATimerAroundALoopThatChecksADeadlineIsListed) {
  for (const char* code : {"} while (clock() - start < 1000);", "stamps[i] = clock();"}) {
    scripted_run app;
    app.quote(15, code);
    app.read_clock(10);
    for (int i = 0; i < 9; ++i) app.host_work(1ms), app.read_clock(15);
    app.read_clock(20);
    EXPECT_EQ(app.analysed().timers.size(), contains(code, "while") ? 1U : 0U) << code;
  }
}

TEST(Matching, ASumOfCutReadingsMustBeJustThatSum) {
  const auto printing = [](const std::string& line) {
    scripted_run app;
    for (int i = 0; i < 256; ++i) {
      app.read_clock(10), app.launch(i % 4 == 0 ? 1400us : 600us), app.wait_for_device();
      app.read_clock(20);
    }
    app.print(line);
    return app.analysed();
  };
  EXPECT_EQ(findings(printing("Total kernel time: 64 ms")), "too-short");
  for (const char* other : {"Total time: 0.433 (100.00)", "Total time share: 100.00",
                            "Total time allowed: 150 ms", "Total time allowed: 125 ms"})
    EXPECT_EQ(printing(other).timers.at(0).printed, "");
}

TEST(Matching, AMeanOfCutReadingsMayBeCutAgain) {
  scripted_run app;
  for (int i = 0; i < 10; ++i) {
    app.read_clock(10), app.launch(i < 2 ? 112700us : 113700us), app.wait_for_device();
    app.read_clock(20);
  }
  app.print("mean kernel time: 112 ms");  // 1,128 whole milliseconds, divided by ten
  const summary run = app.analysed();
  ASSERT_EQ(run.timers.size(), 1U);
  EXPECT_NE(run.timers[0].printed, "");
  EXPECT_NEAR(ms(run.timers[0].shown_reading), 113.5, 0.05);
}

TEST(Matching, ColumnsOfOneDigitKeepToOneTimerEach) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    scripted_run app;
    for (int row = 0; row < 6; ++row) {
      std::string line;
      double last = app.read_clock(10);
      u32 at = 10;
      for (const char* part : {"load", "net", "dec", "post"}) {
        app.host_work(1ms + random() % 2000 * 1us);
        const double start = std::exchange(last, app.read_clock(at += 10));
        line += text("{} {:.3f}s |", part, (last - start) / 1000);
      }
      app.print(line);
    }
    const summary run = app.analysed();
    std::set<u32> starts;
    for (const timer& t : run.timers)
      EXPECT_TRUE(starts.insert(t.start.line).second && t.count == 6) << text_report(run);
    EXPECT_EQ(starts, (std::set<u32>{10, 20, 30, 40})) << seed;
  }
}

TEST(Matching, AProgressBarIsQuotedWithoutItsMovesOfTheCursor) {
  EXPECT_EQ(plain_line("\x1b[KStep: 49ms\b\b\b\b1/20"), "Step: 49ms 1/20");
}

}  // namespace
}  // namespace kerntime::testing
