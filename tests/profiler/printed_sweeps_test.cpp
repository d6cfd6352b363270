// Timers that print a line for each size or setting.
#include "base/format.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

// One line for each size, whose host work takes that many times `each`.
summary on_host(std::initializer_list<int> sizes, nanos each, const char* unit = "ms") {
  scripted_run app;
  for (const int size : sizes) {
    const double start = app.read_clock(10);
    app.host_work(size * each + 1'234'567ns);
    app.print(text("n={}: {:.6f} {}", size, app.read_clock(20) - start, unit));
  }
  return app.analysed();
}

TEST(PrintedSweeps, OnTheHostTheTimesMustFollowASize) {
  EXPECT_EQ(on_host({10, 100, 1000}, 1ms).timers.at(0).sweep.size(), 3U);
  EXPECT_EQ(on_host({1000, 100, 10}, 1ms).timers.at(0).sweep.size(), 3U);
  EXPECT_TRUE(on_host({10, 100, 1000}, 1ns).timers.at(0).sweep.empty());
  EXPECT_TRUE(on_host({1, 2, 3}, 20ms).timers.at(0).sweep.empty());
}

TEST(PrintedSweeps, NeitherARunningTotalNorAnUnsteadyLogIsOne) {
  for (const bool restarts : {false, true}) {
    scripted_run app;
    double start = 0;
    int step = 0;
    for (const nanos length : {10'123'456ns, 61'234'567ns, 22'345'678ns, 53'456'789ns}) {
      if (restarts || step == 0) start = app.read_clock(10);
      app.host_work(length);
      app.print(text("step {}: took {:.6f} ms", step += 100, app.read_clock(20) - start));
    }
    EXPECT_TRUE(app.analysed().timers.at(0).sweep.empty()) << restarts;
  }
}

TEST(PrintedSweeps, ADivisorThatWasNotSeenIsNamed) {
  scripted_run app;
  for (const int size : {10, 100, 1000}) {
    const double start = app.read_clock(10);
    app.host_work(size * 1'234'567ns);
    app.print(text("n={}: mean {:.7f} ms", size, (app.read_clock(20) - start) / 10));
  }
  EXPECT_TRUE(mentions(app.analysed().timers.at(0).headline, "its reading divided by 10"));
}

TEST(PrintedSweeps, AWrongUnitIsExplainedByTheQuotedLine) {
  const summary run = on_host({10, 100, 1000}, 1ms, "s");
  EXPECT_TRUE(mentions(run.timers.at(0).findings.at(0).message, "stands for 11.2 ms"));
}

TEST(PrintedSweeps, TheFirstRowIsNotDilutedByItsLargerOnes) {
  scripted_run app;
  for (const int size : {256, 512, 1024, 2048}) {
    const double start = app.read_clock(10);
    if (size == 256) app.start_cuda(100ms);
    app.launch(size * size * 1us), app.wait_for_device();
    app.print(text("n = {}: {:.6f} ms", size, app.read_clock(20) - start));
  }
  EXPECT_EQ(findings(app.analysed()), "one-time-cost");
}

TEST(PrintedSweeps, NorIsALaterRowThatLoadsAKernelOfItsOwn) {
  scripted_run app;
  for (const int size : {128, 256, 1024, 2048}) {
    const double start = app.read_clock(10);
    if (size == 256) app.call("cuLibraryLoadData", 100ms);
    app.launch(size * size * 1us), app.wait_for_device();
    app.print(text("n = {}: {:.6f} ms", size, app.read_clock(20) - start));
  }
  const summary run = app.analysed();
  EXPECT_EQ(findings(run), "one-time-cost");
  EXPECT_TRUE(mentions(run.timers.at(0).findings.at(0).message, "Number 2 of its 4 printed lines"));
}

TEST(PrintedSweeps, TheFirstLineOnTheGpuMayFollowOneOnTheHost) {
  scripted_run app;
  for (int i = 0; i < 6; ++i) {
    const double start = app.read_clock(10);
    if (i == 1) app.start_cuda(200ms);
    if (i % 2 == 1) app.launch(1ms), app.wait_for_device();
    if (i % 2 == 0) app.host_work((i + 1) * 701'234us);
    app.print(text("Time: {:.6f} ms", app.read_clock(20) - start));
  }
  const timer both = app.analysed().timers.at(0);
  EXPECT_EQ(verdict_of(both), "wrong: one-time-cost");
  EXPECT_EQ(both.sweep.size(), 6U);
  EXPECT_FALSE(contains(both.headline, "times as much"));
}

TEST(PrintedSweeps, ALineWhoseMeanIsTooRoundToMatchStaysInItsSweep) {
  scripted_run app;
  for (const nanos length : {65'523us, 28'271us, 29'997us}) {
    const double start = app.read_clock(10);
    for (int i = 0; i < 4; ++i) app.launch(length);
    app.wait_for_device();
    const double seconds = (app.read_clock(20) - start) / 1000;
    app.print(
        text("Average Time: {:.4f} seconds, Total Time: {:.6f} seconds", seconds / 4, seconds));
  }
  const summary run = app.analysed();
  ASSERT_EQ(run.timers.size(), 1U);
  EXPECT_EQ(run.timers[0].sweep.size(), 3U);
}

TEST(PrintedSweeps, WithNoUnitTheDivisorIsNotGuessed) {
  scripted_run app;
  for (const int size : {64, 128, 256}) {
    const double start = app.read_clock(10);
    app.host_work(size * 2'054'321ns);
    app.print(text("{}, {:.8f}", size, (app.read_clock(20) - start) / 1000 / 5));
  }
  const timer sweep = app.analysed().timers.at(0);
  EXPECT_TRUE(mentions(sweep.headline, "by a count that kerntime cannot see"));
  EXPECT_NEAR(ms(sweep.sweep.at(0).reading), 131.5, 0.1);
}

// Each line has these words, and its timer holds so much work. Negative lengths are the host's.
std::size_t rows_of(const std::vector<std::pair<std::string, int>>& lines) {
  scripted_run app;
  for (const auto& [words, length] : lines) {
    const double start = app.read_clock(10);
    if (length > 0) app.launch(length * 1'012'345ns), app.wait_for_device();
    if (length < 0) app.host_work(-length * 1'012'345ns);
    app.print(text("{}: {:.6f} ms", words, app.read_clock(20) - start));
  }
  return app.analysed().timers.at(0).sweep.size();
}

TEST(PrintedSweeps, ASizeIsAWholeNumberThatMovesWithTheTimes) {
  const auto sized = [](const char* first, const char* second, const char* third) {
    return rows_of({{first, -10}, {second, -30}, {third, -90}});
  };
  EXPECT_EQ(sized("n 10", "n 30", "n 90"), 3U);
  EXPECT_EQ(sized("loss 10.5", "loss 30.5", "loss 90.5"), 0U);
  EXPECT_EQ(sized("at 15 s, step", "at 40 s, step", "at 70 s, step"), 0U);
  EXPECT_EQ(sized("n 10", "n 90", "n 30"), 0U);
  EXPECT_EQ(rows_of({{"n 90", -90}, {"n 90", -30}, {"n 10", -10}}), 0U);
}

TEST(PrintedSweeps, ASlowFirstStepAloneMakesNone) {
  EXPECT_EQ(rows_of({{"n 1", 50}, {"n 2", 10}, {"n 3", 11}, {"n 4", 10}}), 0U);
  EXPECT_EQ(rows_of({{"n 1", 2}, {"n 2", 10}, {"n 3", 11}, {"n 4", 10}}), 4U);
  EXPECT_EQ(rows_of({{"n 1", 50}, {"n 2", 10}, {"n 3", 11}}), 3U);
}

TEST(PrintedSweeps, NorDoAFewStepsWithoutGpuWork) {
  std::vector<std::pair<std::string, int>> steps(3, {"step", 10});
  steps[1].second = -20;
  EXPECT_EQ(rows_of(steps), 0U);
  steps.emplace_back("step", -21);
  EXPECT_EQ(rows_of(steps), 4U);
  steps.resize(12, {"step", 10});
  EXPECT_EQ(rows_of(steps), 0U);
}

}  // namespace
}  // namespace kerntime::testing
