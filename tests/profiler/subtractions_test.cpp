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

}  // namespace
}  // namespace kerntime::testing
