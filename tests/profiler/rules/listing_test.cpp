// Which pairs of reads are listed as timers, and which are named as unpaired.
#include "base/format.hpp"
#include "support/timed_program.hpp"

namespace kerntime::testing::steps {
namespace {

summary script_with(const char* start, const char* stop, const step& inside,
                    u8 clock = CLOCK_MONOTONIC) {
  scripted_run app;
  app.recorded.processes[0].info.interpreter = true;
  app.quote(10, start), app.quote(20, stop);
  app.read_clock(10), inside(app), app.read_clock(20);
  for (read_row& read : app.recorded.threads[0].reads) read.clock = clock;
  return app.analysed();
}

TEST(Listing, AScriptsUnprintedReadsMustLookLikeATimers) {
  const step work = in_turn({kernel(1ms), sync()});
  const char *reads = "t = time.monotonic()", *waits = "queue.get(True, 5)";
  EXPECT_EQ(script_with(reads, reads, work).timers.size(), 1U);
  EXPECT_EQ(script_with(waits, reads, work).timers.size(), 0U);
  const summary half = script_with(reads, waits, work);
  EXPECT_EQ(half.timers.size(), 0U);
  EXPECT_EQ(half.unpaired_reads, (std::vector<file_and_line>{{"app.py", 10}}));
  // No wait reads the calendar's clock.
  EXPECT_EQ(script_with("a = stamp()", "b = stamp()", work, CLOCK_REALTIME).timers.size(), 1U);
  EXPECT_EQ(script_with("a = now()", "d = now() - a", host(1ms), CLOCK_REALTIME).timers.size(), 1U);
}

TEST(Listing, AScriptsDoubtfulPairsNeedGpuWork) {
  scripted_run app;
  app.recorded.processes[0].info.interpreter = true;
  for (const u32 line : {10U, 20U, 30U, 40U})
    app.quote(line, text("t{} = time.monotonic()", line)), app.read_clock(line), app.host_work(1ms);
  EXPECT_TRUE(app.analysed().timers.empty());
}

TEST(Listing, TheirNamesSettleWhichOfAProgramsReadsAreTimers) {
  const auto timers = [](const char* start, const char* stop) {
    scripted_run app;
    for (const u32 line : {10U, 20U}) {
      app.quote(line, start), app.quote(line + 5, stop);
      app.read_clock(line), app.host_work(1ms), app.read_clock(line + 5);
    }
    return app.analysed().timers.size();
  };
  EXPECT_EQ(timers("start = now();", "end = now();"), 2U);
  EXPECT_EQ(timers("a = now();", "b = now();"), 0U);
}

TEST(Listing, UnprintedReadsWithNothingBetweenThemAreNoTimer) {
  const auto timers = [](const char* start, u32 second_line, nanos between) {
    scripted_run app;
    app.quote(10, start), app.quote(second_line, "b = now();");
    app.read_clock(10), app.host_work(between), app.read_clock(second_line);
    const summary run = app.analysed();
    EXPECT_TRUE(run.unpaired_reads.empty());
    return run.timers.size();
  };
  EXPECT_EQ(timers("a = now();", 11, 2us), 0U);
  EXPECT_EQ(timers("a = now();", 12, 2us), 1U);
  EXPECT_EQ(timers("a = now();", 11, 1ms), 1U);
  EXPECT_EQ(timers("a = now(); work();", 11, 2us), 1U);
}

TEST(Listing, UnprintedReadsOnAdjacentLinesAroundALaunchAreATimer) {
  scripted_run app;
  app.read_clock(10), kernel(1ms)(app), app.read_clock(11);
  const summary run = app.analysed();
  EXPECT_TRUE(run.unpaired_reads.empty());
  EXPECT_EQ(run.timers.size(), 1U);
}

TEST(Listing, FailedReadingsBelongToTheirPrintedTimerWhateverIsPrintedFirst) {
  for (const bool greets : {false, true}) {
    scripted_run app;
    if (greets) app.print("hello");
    for (const bool waits : {true, false}) {
      app.record_event(1), app.launch(7123us), app.record_event(2);
      if (waits) app.wait_for_event(2);
      app.print(text("kernel: {:.4f} ms", app.elapsed_ms(1, 2)));
    }
    const summary run = app.analysed();
    ASSERT_EQ(run.timers.size(), 1U) << greets;
    EXPECT_EQ(run.timers[0].count, 2U);
    EXPECT_EQ(findings(run), "event-not-ready");
  }
}

// As XLA's tuner does, it records its events on a thread that runs no line of the script.
TEST(Listing, ALibrarysEventsDoNotExplainAShortNumberByChance) {
  const auto found = [](bool are_librarys) {
    scripted_run app;
    process_row& process = app.recorded.processes[0].info;
    process.interpreter = true;
    app.at(5).launch(1ms), app.wait_for_device();
    process.interpreter = !are_librarys;
    app.record_event(1), app.launch(17us), app.record_event(2), app.wait_for_event(2);
    const double took_us = 1000 * app.elapsed_ms(1, 2);
    process.interpreter = true;
    app.print(text("limit: {:.0f} ms", took_us));
    return app.analysed().timers.size();
  };
  EXPECT_EQ(found(true), 0U);
  EXPECT_EQ(found(false), 1U);
}

TEST(Listing, WithNoNamesOnlyEventsAreSurelyATimer) {
  for (const bool by_events : {false, true}) {
    scripted_run app;
    app.is_stripped = true;
    if (by_events) {
      app.record_event(1), app.host_work(1ms), app.record_event(2), app.wait_for_event(2),
          app.elapsed_ms(1, 2);
    } else {
      app.read_clock(10), app.host_work(1ms), app.read_clock(20), app.read_clock(30);
    }
    const summary run = app.analysed();
    EXPECT_EQ(run.timers.size(), by_events ? 1U : 0U);
    EXPECT_TRUE(run.unpaired_reads.empty());
  }
}

TEST(Listing, UnpairedReadsAreNamedOnlyInAProgramThatUsesCuda) {
  for (const cuda_state cuda : {cuda_state::traced, cuda_state::unused}) {
    scripted_run app;
    app.recorded.processes[0].info.cuda = cuda;
    app.read_clock(10);
    for (int i = 0; i < 5; ++i) app.host_work(1ms), app.read_clock(20);
    EXPECT_EQ(app.analysed().unpaired_reads.size(), cuda == cuda_state::traced ? 2U : 0U);
  }
}

TEST(Listing, ANamelessToolThatAGpuScriptStartsIsNotTheUsers) {
  using change = std::function<void(scripted_run&, process_row&)>;
  const auto timers = [](const change& differently) {
    scripted_run tool;
    process_row script = tool.recorded.processes[0].info;
    std::tie(script.pid, script.interpreter) = std::pair(99, true);
    tool.recorded.processes[0].info.cuda = cuda_state::unused;
    tool.is_stripped = true;
    differently(tool, script);
    const double start = tool.read_clock(10);
    tool.host_work(91'234'567ns);
    tool.print(text("took {:.6f} ms", tool.read_clock(20) - start));
    tool.recorded.processes.emplace_back().info = script;
    tool.rows.migrations.emplace_back();
    return tool.analysed().timers.size();
  };
  EXPECT_EQ(timers([](auto&, auto&) {}), 0U);
  EXPECT_EQ(timers([](auto& tool, auto&) { tool.is_stripped = false; }), 1U);
  EXPECT_EQ(
      timers([](auto& tool, auto&) { tool.recorded.processes[0].info.cuda = cuda_state::traced; }),
      1U);
  EXPECT_EQ(timers([](auto&, auto& script) { script.interpreter = false; }), 1U);
  EXPECT_EQ(timers([](auto&, auto& script) { script.cuda = cuda_state::unused; }), 1U);
}

TEST(Listing, ACommentAtEitherEndSilencesATimer) {
  for (const u32 line : {10U, 15U, 20U}) {
    const step comment = [=](scripted_run& app) { app.quote(line, "// kerntime: ignore"); };
    EXPECT_EQ(timed("kernel", {kernel(5ms)}).before({comment}).verdict(),
              line == 15 ? "wrong: unwaited-work" : "ignored");
  }
}

TEST(Listing, ATimerIsPartialIfOnlySomeOfItsLapsWereRecordedWhole) {
  const step lost = [](scripted_run& app) { app.call("cudaLaunchKernel", 3us); };
  const timer whole = timed("step", {kernel(5ms), sync()}).laps(3).result();
  EXPECT_FALSE(whole.partial || whole.is_printed_as_rate);
  const timer some = timed("step", {kernel(5ms), only_in(2, {lost}), sync()}).laps(3).result();
  EXPECT_TRUE(some.partial && some.judged);
  const timer none = timed("step", {kernel(5ms), lost, sync()}).result();
  EXPECT_FALSE(none.partial || none.judged);
}

}  // namespace
}  // namespace kerntime::testing::steps
