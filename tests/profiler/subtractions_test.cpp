// Timers whose stop names its start, as "time() - end" does.
#include "audit/find/script_lines.hpp"
#include "base/format.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

using line_pairs = std::set<std::pair<u32, u32>>;

line_pairs lines_of_timers(const summary& run) {
  line_pairs lines;
  for (const timer& t : run.timers) lines.emplace(t.start.line, t.stop.line);
  return lines;
}

// Two epochs of the usual training loop, with a long pause between them.
summary training(const std::function<void(scripted_run&, int step, double took)>& show,
                 bool waits = true) {
  scripted_run app;
  app.recorded.processes[0].info.interpreter = true;
  app.quote(11, "end = time.time()"), app.quote(14, "data_time.update(time.time() - end)");
  app.quote(25, "batch_time.update(time.time() - end)"), app.quote(26, "end = time.time()");
  for (int epoch = 0; epoch < 2; ++epoch) {
    double end = app.read_clock(11);
    for (int step = 0; step < 20; ++step) {
      app.host_work(1ms), app.read_clock(14);
      app.launch(20ms + (20 * epoch + step) * 51'013ns);
      if (waits) app.wait_for_device();
      const double took = app.read_clock(25) - end;
      end = app.read_clock(26);
      show(app, step, took);
    }
    app.wait_for_device(), app.host_work(5s);
  }
  return app.analysed();
}

TEST(Subtractions, ALoopsTwoStartsAreOneTimersAndEachStopIsAnother) {
  const auto silent = [](scripted_run&, int, double) {};
  const summary run = training(silent);
  EXPECT_EQ(lines_of_timers(run), (line_pairs{{11, 14}, {11, 25}}));
  EXPECT_TRUE(run.unpaired_reads.empty());
  EXPECT_EQ(findings(run), "");
  for (const timer& t : run.timers) {
    EXPECT_EQ(t.count, 40U);
    EXPECT_NEAR(ms(t.shown_reading), t.stop.line == 14 ? 1 : 22, 0.05);
    EXPECT_EQ(t.called_from.line, 0U);
  }
  EXPECT_EQ(findings(training(silent, false)), "unwaited-work");
}

TEST(Subtractions, PrintingOneOfThemHidesNoOther) {
  const summary run = training(
      [](scripted_run& app, int, double took) { app.print(text("Time {:.6f}", took / 1000)); });
  ASSERT_EQ(run.timers.size(), 2U);
  EXPECT_EQ(lines_of_timers(run), (line_pairs{{11, 14}, {11, 25}}));
  EXPECT_EQ(timer_printing(run, "Time").count, 40U);
}

TEST(Subtractions, TimersThatFollowEachOtherLeaveNoDoubt) {
  scripted_run app;
  for (const u32 line : {10U, 20U, 30U}) {
    app.quote(line, "t[k] = seconds();"), app.quote(line + 5, "t[k] = seconds() - t[k];");
    app.read_clock(line), app.launch(1ms), app.read_clock(line + 5), app.wait_for_device();
  }
  const summary run = app.analysed();
  EXPECT_EQ(lines_of_timers(run), (line_pairs{{10, 15}, {20, 25}, {30, 35}}));
  EXPECT_EQ(std::ranges::count_if(run.timers, &timer::is_wrong), 3);
}

TEST(Subtractions, AStartThatIsNotSetAfreshIsATimeouts) {
  scripted_run app;
  app.quote(10, "began = seconds();"), app.quote(15, "if (seconds() - began > 60) break;");
  app.read_clock(10);
  for (int i = 0; i < 5; ++i) app.launch(1ms), app.read_clock(15);
  EXPECT_TRUE(app.analysed().timers.empty());
}

TEST(Subtractions, TheVariableFollowsACallAndAMinus) {
  for (const auto& [code, name] : {std::pair("meter.update(time.time() - self.end)", "self.end"),
                                   {"t[0][k] = seconds()-t[0][k];", "t[0][k]"},
                                   {"took = (double)clock() / CLOCKS_PER_SEC - t0;", "t0"},
                                   {"end = time.time()  # for end - start", ""},
                                   {"end = clock();  // for end - start", ""},
                                   {"t[n - k] = clock();", ""},
                                   {"t = timer()->now();", ""}})
    EXPECT_EQ(variable_subtracted_by(code), name) << code;
}

TEST(Subtractions, AStartThatEachRepeatSetsAgainIsStillAWrongCount) {
  scripted_run app;
  app.quote(10, "start = seconds();"), app.quote(20, "took = seconds() - start;");
  double start = 0;
  for (int i = 0; i < 10; ++i)
    start = app.read_clock(10), app.launch(7123us), app.wait_for_device();
  app.print(text("average: {:.6f} ms", (app.read_clock(20) - start) / 10));
  EXPECT_EQ(findings(app.analysed()), "wrong-count");
}

// A warm-up holds CUDA's start, and `restart` then moves the timer's start past it.
summary restarted_after_warm_up(const std::string& restart, bool prints) {
  scripted_run app;
  app.quote(10, "start = seconds();"), app.quote(15, restart);
  app.quote(20, "took = seconds() - start;");
  app.read_clock(10), app.start_cuda(300ms), app.launch(1ms), app.wait_for_device();
  const double start = app.read_clock(15);
  app.launch(7123us), app.wait_for_device();
  const double took = app.read_clock(20) - start;
  if (prints) app.print(text("kernel: {:.3f} ms", took));
  return app.analysed();
}

TEST(Subtractions, AReadThatMayHaveSetTheVariableMakesItsOlderValueNoStart) {
  for (const char* restart : {"now = seconds();", "start = other = seconds();", "mark(&start);"}) {
    EXPECT_EQ(findings(restarted_after_warm_up(restart, false)), "") << restart;
    const summary run = restarted_after_warm_up(restart, true);
    EXPECT_EQ(lines_of_timers(run), (line_pairs{{15, 20}})) << restart;
    EXPECT_EQ(findings(run), "") << restart;
  }
}

TEST(Subtractions, AnInnerBlocksVariableIsNotTheOuterOne) {
  const auto pairs = [](const std::string& inner_start) {
    scripted_run app;
    app.quote(10, "  double t = seconds();"), app.quote(12, inner_start);
    app.quote(14, "    one = seconds() - t;"), app.quote(20, "  all = seconds() - t;");
    for (const u32 line : {10U, 12U, 14U, 20U})
      app.read_clock(line), app.launch(1ms), app.wait_for_device();
    return lines_of_timers(app.analysed());
  };
  EXPECT_EQ(pairs("    double t = seconds();"), (line_pairs{{10, 20}, {12, 14}}));
  EXPECT_EQ(pairs("    t = seconds();"), (line_pairs{{12, 14}, {12, 20}}));
}

// A sound timer, with one more read inside it before the work is waited for.
summary with_read_inside(const std::string& code) {
  scripted_run app;
  app.quote(10, "start = seconds();"), app.quote(15, code);
  app.quote(20, "took = seconds() - start;");
  const double start = app.read_clock(10);
  app.launch(7123us), app.read_clock(15), app.wait_for_device();
  app.print(text("kernel: {:.3f} ms", app.read_clock(20) - start));
  return app.analysed();
}

TEST(Subtractions, ATimeThatIsOnlyTestedIsNoReading) {
  for (const char* code : {"if (seconds() - start > 60) abort();", "assert(now() - start < 60);"})
    EXPECT_EQ(lines_of_timers(with_read_inside(code)), (line_pairs{{10, 20}})) << code;
}

TEST(Subtractions, ASecondReadingFromOneStartMayBeALogsTimestamp) {
  const summary run = with_read_inside("log_at(seconds() - start);");
  EXPECT_EQ(lines_of_timers(run), (line_pairs{{10, 15}, {10, 20}}));
  EXPECT_EQ(findings(run), "");
}

TEST(Subtractions, AFirstLapThatTheMeanLeavesOutIsNotJudged) {
  scripted_run app;
  app.quote(10, "end = seconds();"), app.quote(20, "took = seconds() - end;");
  app.quote(22, "end = seconds();");
  app.launch(500ms);
  double end = app.read_clock(10), sum = 0;
  for (int step = 0; step < 8; ++step) {
    app.launch(7123us + step * 1013ns), app.wait_for_device();
    const double took = app.read_clock(20) - end;
    if (step > 0) sum += took;
    end = app.read_clock(22);
  }
  app.print(text("mean step: {:.4f} ms", sum / 7));
  const summary run = app.analysed();
  EXPECT_EQ(run.timers.size(), 1U) << text_report(run);
  EXPECT_EQ(findings(run), "");
}

TEST(Subtractions, OneReadMaySetTwoVariables) {
  scripted_run app;
  app.quote(10, "load_start = step_start = seconds();");
  app.quote(12, "load += seconds() - load_start;"), app.quote(14, "all += seconds() - step_start;");
  for (int i = 0; i < 3; ++i) {
    for (const u32 line : {10U, 12U, 14U})
      app.read_clock(line), app.launch(1ms), app.wait_for_device();
  }
  EXPECT_EQ(lines_of_timers(app.analysed()), (line_pairs{{10, 12}, {10, 14}}));
}

TEST(Subtractions, TwoReadsOfDifferentVariablesArePairedOnlyInDoubt) {
  const auto found = [](const std::string& start) {
    scripted_run app;
    app.quote(10, start), app.quote(12, "step += seconds() - began;");
    app.read_clock(10), app.launch(5ms), app.read_clock(12), app.wait_for_device();
    return findings(app.analysed());
  };
  EXPECT_EQ(found("now = seconds();"), "");
  EXPECT_EQ(found("mark(&began);"), "unwaited-work");
}

// The lines are numbered from 1. Those that call now() are run in the order given.
line_pairs timers_of_source(const std::vector<std::string>& source, const std::vector<u32>& reads) {
  scripted_run app;
  for (u32 i = 0; i < source.size(); ++i) app.quote(i + 1, source[i]);
  for (const u32 line : reads) app.read_clock(line), app.host_work(5ms);
  return lines_of_timers(app.analysed());
}

TEST(Subtractions, APlainTimerIsListedHoweverItsLinesAreWritten) {
  for (const auto& [start, stop] :
       {std::pair("t0: float = now()", "log(now() - t0)"),
        {"t0, n = now(), 0", "log(now() - t0)"},
        {"stats[\"start\"] = now()", "log(now() - stats['start'])"},
        {"job = Job(started=now())", "log(now() - job.started)"},
        {"t0 = now()", "log(f'{len(items)} items - took {now() - t0}')"},
        {"double t0 = now();", "fprintf(log, \"solve(%s) warm-up: %f\", name, now() - t0);"},
        {"t0 = now()", "log(now() - paused - t0)"}})
    EXPECT_EQ(timers_of_source({start, stop}, {1, 2}), (line_pairs{{1, 2}})) << start << stop;
}

TEST(Subtractions, AVariablesNameIsNotItsTypeOrItsNeighbour) {
  using all = std::vector<std::string_view>;
  EXPECT_EQ(variables_set_by("t0: float = now()"), all{"t0"});
  EXPECT_EQ(variables_set_by("std::chrono::time_point<clock, ns> t0 = now();"), all{"t0"});
  EXPECT_EQ(variables_set_by("t0, n = now(), 0"), all{});
}

TEST(Subtractions, AStopMayStartTheNextTimer) {
  EXPECT_EQ(timers_of_source({"t0 = now();", "t1 = now();", "log(t1 - t0);", "log(now() - t1);"},
                             {1, 2, 4}),
            (line_pairs{{1, 2}, {2, 4}}));
  EXPECT_EQ(
      timers_of_source({"t0 = now();", "t1 = now();", "log(t0);", "log(now() - t1);"}, {1, 2, 4}),
      (line_pairs{{2, 4}}));
}

TEST(Subtractions, AChainsMiddleIsNoGapThoughItIsSubtractedLater) {
  scripted_run app;
  app.quote(10, "t0 = now();"), app.quote(12, "t1 = now();"), app.quote(14, "t2 = now();");
  app.quote(16, "post = now() - t2;"), app.quote(18, "show(t1 - t0, t2 - t1, post);");
  app.read_clock(10), app.host_work(21ms), app.read_clock(12), app.host_work(43ms);
  app.read_clock(14), app.host_work(67ms), app.read_clock(16);
  for (const char* line : {"load: 0.02 s", "fit: 0.04 s", "eval: 0.07 s"}) app.print(line);
  EXPECT_EQ(lines_of_timers(app.analysed()), (line_pairs{{10, 12}, {12, 14}, {14, 16}}));
}

TEST(Subtractions, StartsThatAFunctionThrowsAwayAreNotPairedInItsCaller) {
  scripted_run app;
  app.quote(2, "start = now();"), app.quote(4, "start = now();");
  app.quote(6, "return now() - start;");
  for (const u32 call : {10U, 20U}) {
    for (const u32 line : {2U, 4U, 6U}) app.read_clock(call, "bench()", line), app.host_work(5ms);
  }
  EXPECT_EQ(lines_of_timers(app.analysed()), (line_pairs{{4, 6}}));
}

TEST(Subtractions, SuchAStopStartsNoFurtherTimer) {
  EXPECT_EQ(timers_of_source({"t1 = now();", "log(t1 - t0);", "log(now() - t1);", "t0 = now();"},
                             {1, 3, 4, 1, 3, 4}),
            (line_pairs{{1, 3}}));
}

TEST(Subtractions, ALineThatReadsNoClockMayChangeTheVariable) {
  const auto with = [](const std::string& between) {
    return timers_of_source({"t = now();", between, "log(now() - t);"}, {1, 1, 1, 3, 1, 3});
  };
  for (const char* code : {"t = queue.pop();", "i, t = pending[0]", "t += paused;"})
    EXPECT_EQ(with(code), line_pairs{}) << code;
  for (const char* code : {"queue.push(t);", "job.t = 0;", "tt = 0;", "f(t, n=1)", "if t >= 1:"})
    EXPECT_EQ(with(code), (line_pairs{{1, 3}})) << code;
}

TEST(Subtractions, CallsThatTakeTurnsDoNotShareAVariable) {
  for (const char* code : {"yield item", "await reply()"}) {
    const std::vector<std::string> source{"t = now()", code, "log(now() - t)"};
    EXPECT_EQ(timers_of_source(source, {1, 1, 3, 1, 3, 1, 3}), line_pairs{}) << code;
    EXPECT_EQ(timers_of_source(source, {1, 3, 1, 3}), (line_pairs{{1, 3}})) << code;
  }
}

TEST(Subtractions, TheGapFromAStopToTheNextStartIsNoTimer) {
  EXPECT_EQ(timers_of_source({"dt = now() - last;", "last = now();"}, {1, 2, 1, 2, 1, 2}),
            line_pairs{});
}

struct stopwatch_call {
  std::string code, function;
};

// The calls are at lines 10, 20 and so on, and a kernel that is waited for follows each.
line_pairs timers_of_calls(const std::vector<stopwatch_call>& calls) {
  scripted_run app;
  u32 line = 0;
  for (const auto& [code, function] : calls) {
    app.quote(line += 10, code), app.read_clock(line, function);
    app.launch(1ms), app.wait_for_device();
  }
  return lines_of_timers(app.analysed());
}

TEST(Stopwatches, ThoseThatOverlapAreToldApartByTheirObjectsOrArguments) {
  EXPECT_EQ(timers_of_calls({{"load.start();", "Timer::start()"},
                             {"step->start();", "Timer::start()"},
                             {"ms = load.stop();", "Timer::stop()"},
                             {"show(step->stop());", "Timer::stop()"}}),
            (line_pairs{{10, 30}, {20, 40}}));
  EXPECT_EQ(timers_of_calls({{"timer_start(1);", "timer_start(int)"},
                             {"timer_start(2);", "timer_start(int)"},
                             {"timer_stop(1);", "timer_stop(int)"},
                             {"timer_stop(2);", "timer_stop(int)"}}),
            (line_pairs{{10, 30}, {20, 40}}));
}

TEST(Stopwatches, CallsThatLookAlikeNest) {
  const stopwatch_call tic{"tic();", "tic()"}, toc{"toc();", "toc()"};
  EXPECT_EQ(timers_of_calls({tic, tic, toc, toc}), (line_pairs{{10, 40}, {20, 30}}));
}

TEST(Stopwatches, TwoStartsAreNoTimer) {
  EXPECT_EQ(timers_of_calls({{"Timer load;", "Timer::Timer()"}, {"Timer step;", "Timer::Timer()"}}),
            line_pairs{});
}

TEST(Stopwatches, AScriptsFunctionThatOnlyStoresTheTimeIsNone) {
  const auto pairs = [](const std::string& inner_code) {
    scripted_run app;
    app.recorded.processes[0].info.interpreter = true;
    app.quote(scripted_run::wrappers_line, inner_code);
    app.quote(10, "a = work()"), app.quote(20, "b = work()");
    app.read_clock(10, "work"), app.host_work(5ms), app.read_clock(20, "work");
    return lines_of_timers(app.analysed());
  };
  EXPECT_EQ(pairs("start = time.time()"), line_pairs{});
  EXPECT_EQ(pairs("return time.time()"), (line_pairs{{10, 20}}));
}

TEST(Stopwatches, APauseIsNotTimed) {
  EXPECT_EQ(timers_of_calls({{"t.start();", "Timer::start()"},
                             {"t.pause();", "Timer::pause()"},
                             {"t.resume();", "Timer::resume()"},
                             {"t.stop();", "Timer::stop()"}}),
            (line_pairs{{10, 20}, {30, 40}}));
}

summary script_with_tic_and_toc(const std::string& wrappers_code, bool prints) {
  scripted_run app;
  app.recorded.processes[0].info.interpreter = true;
  app.quote(scripted_run::wrappers_line, wrappers_code);
  app.quote(10, "t.tic()"), app.quote(14, "t.toc()"), app.quote(16, "t.tic()");
  double start = app.read_clock(10, "tic"), sum = 0;
  for (int step = 1; step <= 20; ++step) {
    app.host_work(3ms + step * 51'013ns), app.launch(20ms);
    const double took = app.read_clock(14, "toc") - start;
    sum += took;
    if (prints && step % 5 == 0)
      app.print(text("time_avg: {:.4f} ms, time_diff: {:.4f} ms", sum / step, took));
    app.wait_for_device();
    start = app.read_clock(16, "tic");
  }
  return app.analysed();
}

TEST(Stopwatches, OneThatALoopStartsAgainIsOneTimerWhetherOrNotItIsPrinted) {
  for (const bool prints : {false, true}) {
    const summary run = script_with_tic_and_toc("self.at = time.perf_counter()", prints);
    ASSERT_EQ(run.timers.size(), 1U) << text_report(run);
    EXPECT_EQ(lines_of_timers(run), (line_pairs{{10, 14}}));
    EXPECT_EQ(run.timers[0].count, 20U);
    EXPECT_EQ(findings(run), "unwaited-work");
  }
}

TEST(Stopwatches, AScriptsWrappersThatNameNoClockAreNone) {
  EXPECT_TRUE(script_with_tic_and_toc("self.queue.get(True, 5)", false).timers.empty());
}

// An outer timer calls a function that has its own. All the output comes at the end.
summary nested_with_short_numbers(const std::string& progress) {
  scripted_run app;
  app.quote(10, "start = seconds();"), app.quote(15, "all = seconds() - start;");
  app.quote(30, "began = seconds();"), app.quote(40, "own = seconds() - began;");
  app.quote(35, "so_far = seconds() - began;");
  std::vector<std::string> lines;
  for (const nanos length : {17'300us, 1'600us, 400us}) {
    const double start = app.read_clock(10);
    app.called_from = 12;
    const double began = app.read_clock(30);
    if (!progress.empty()) app.read_clock(35), app.read_clock(35);
    app.host_work(length);
    if (!progress.empty()) lines.push_back(progress);
    lines.push_back(text("Done in {:.2f} seconds", (app.read_clock(40) - began) / 1000));
    app.called_from = 0;
    lines.push_back(text("Time: {:.3f}s", (app.read_clock(15) - start) / 1000));
  }
  for (const std::string& line : lines) app.print(line);
  return app.analysed();
}

TEST(Subtractions, ZerosNeitherTakeATimersReadingsNorMakeATimer) {
  for (const char* progress : {"", "Working - 0.0s"}) {
    const summary run = nested_with_short_numbers(progress);
    line_pairs lines = lines_of_timers(run);
    lines.erase({30, 35});  // the progress line's own
    EXPECT_EQ(lines, (line_pairs{{10, 15}, {30, 40}})) << progress;
    EXPECT_EQ(timer_printing(run, "Done").start.line, 30U) << progress;
  }
}

TEST(Subtractions, AZeroIsNotTheGapFromAnEndToAStart) {
  scripted_run app;
  std::vector<std::string> lines;
  for (const auto& [line, length] : {std::pair(10U, 658'220us), {20U, 196us}, {30U, 81'040us}}) {
    app.quote(line, "time_start = seconds();"), app.quote(line + 2, "time_end = seconds();");
    const double start = app.read_clock(line);
    app.host_work(length);
    lines.push_back(text("cost: {:.{}f}ms", app.read_clock(line + 2) - start, line == 20 ? 0 : 2));
    app.host_work(100us);
  }
  for (const std::string& line : lines) app.print(line);
  EXPECT_EQ(lines_of_timers(app.analysed()), (line_pairs{{10, 12}, {20, 22}, {30, 32}}));
}

TEST(Subtractions, TheMiddleOfAChainKeepsItsZeros) {
  scripted_run app;
  for (int epoch = 0; epoch < 4; ++epoch) {
    std::vector<double> at;
    for (const auto& [line, length] : {std::pair(10U, 21ms), {20U, 1ms}, {30U, 32ms}, {40U, 0ms}})
      at.push_back(app.read_clock(line) / 1000), app.host_work(length + epoch * 10'003ns);
    app.print(text("load {:.2f}s, prep {:.2f}s, train {:.2f}s", at[1] - at[0], at[2] - at[1],
                   at[3] - at[2]));
  }
  const summary run = app.analysed();
  EXPECT_EQ(lines_of_timers(run), (line_pairs{{10, 20}, {20, 30}, {30, 40}}));
  for (const timer& t : run.timers) EXPECT_EQ(t.count, 4U);
}

}  // namespace
}  // namespace kerntime::testing
