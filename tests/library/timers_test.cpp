#include "kerntime/timers.hpp"

#include <cutil_inline.h>
#include <helper_timer.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "results/result_set.hpp"
#include "stats/histogram.hpp"
#include "support/fake_events.hpp"
#include "support/gpu.hpp"

namespace kerntime::testing {
namespace {

TEST(Histogram, QuantilesAreWithinOnePercentAtEveryScale) {
  for (std::uint64_t scale = 1; scale < 10'000'000'000; scale *= 7) {
    const auto counts = std::make_unique<histogram>();
    for (std::uint64_t i = 1; i <= 1000; ++i) counts->add(i * scale);
    const time_summary found = histogram::summarise({counts.get()});
    const auto unit = static_cast<double>(scale);
    EXPECT_NEAR(found.median.count() / unit, 500, 4);
    EXPECT_NEAR(found.p99.count() / unit, 990, 8);
    EXPECT_DOUBLE_EQ(found.total.count(), 500'500 * unit);
  }
}

TEST(Timers, AParentShowsWhatItsChildrenDoNotCover) {
  fake_events events;
  timers all(64, &events);
  {
    const auto frame = all.gpu("frame");
    usleep(2000);
    for (int i = 0; i < 3; ++i) {
      const auto group = all.host("group");
      const auto step = all.gpu("step");
    }
    all.poll();
    events.length = 5ms;
  }
  const timer_summary summary = all.finish();
  ASSERT_EQ(summary.scopes.size(), 3U);
  EXPECT_EQ(summary.scopes[0].gpu_uncovered, 2ms);
  EXPECT_GE(summary.scopes[0].host_uncovered, 2ms);
  EXPECT_EQ(summary.scopes[2].depth, 2);
  EXPECT_EQ(summary.scopes[2].gpu.count, 3U);

  const workspace folder;
  summary.save(folder / "scopes.json");
  std::ostringstream printed;
  printed << summary;
  EXPECT_TRUE(mentions(printed.str(), "(not in children)"));
  EXPECT_EQ(folder.shell("kerntime report scopes.json").out, printed.str());
  EXPECT_EQ(folder.shell("kerntime report scopes.json --format csv | cut -d, -f1 | xargs").out,
            "scope frame frame/group frame/group/step\n");
}

TEST(Timers, DropAndCountRatherThanWait) {
  fake_events events;
  {
    timers all(4, &events);
    events.finished = false;
    for (int i = 0; i < 10; ++i) const auto scope = all.gpu("step");
    const scope_summary early = all.poll().scopes.at(0);
    EXPECT_EQ(std::tuple(early.host.count, early.in_flight, early.dropped, events.waits.load()),
              std::tuple(10U, 4U, 6U, 0));
    EXPECT_EQ(all.finish().scopes.at(0).gpu.count, 4U);

    events.context = 2;  // a full pool still serves another device
    events.length = 3us;
    { const auto scope = all.gpu("tiny"); }
    EXPECT_TRUE(all.finish().scopes.at(1).near_overhead);
  }
  EXPECT_EQ(events.alive, 0);
}

TEST(Timers, GiveNoNumberInsideACaptureOrWhileDisabled) {
  fake_events events;
  timers all(4, &events);
  {
    const auto straddling = all.gpu("step");
    events.capturing = true;
  }
  { const auto inside = all.gpu("step"); }
  all.enable(false);
  { const auto ignored = all.gpu("step"); }
  const scope_summary found = all.finish().scopes.at(0);
  EXPECT_EQ(std::tuple(found.host.count, found.gpu.count, found.captured), std::tuple(2U, 0U, 2U));
}

TEST(Timers, EndlessNamesTakeFixedMemory) {
  timers all;
  for (int i = 0; i < 3000; ++i) const auto scope = all.host(std::to_string(i));
  const timer_summary summary = all.poll();
  ASSERT_EQ(summary.scopes.size(), 1025U);
  EXPECT_EQ(summary.scopes.back().host.count, 3000U - 1024);
}

TEST(Timers, AreCleanUnderThreadSanitizer) {
  const outcome ran = workspace().shell("setarch -R scope_races || scope_races");
  EXPECT_EQ(ran.status, 0) << ran.err;
}

TEST(Timers, AKeptSummaryOfTheFirstVersionOpens) {
  const auto scopes = read_result_set(source_folder() / "tests/recordings/scopes.json").scopes;
  EXPECT_NEAR(scopes.at(1).gpu.total.count(), 40e6, 0.4e6);
}

TEST(Stopwatch, HoldsItsTimeOnceStopped) {
  const auto began = std::chrono::steady_clock::now();
  stopwatch watch;
  usleep(2000);
  const duration first = watch.elapsed();
  EXPECT_LE(first, 1.01 * (std::chrono::steady_clock::now() - began));
  EXPECT_GE(first, 2ms);
  EXPECT_EQ(watch.elapsed(), first);
}

TEST(Cutil, TimersKeepTheirMeaning) {
  unsigned timer = 0;
  StopWatchInterface* watch = nullptr;
  EXPECT_TRUE(cutCreateTimer(&timer) == CUTTrue && sdkCreateTimer(&watch));
  for (int i = 0; i < 2; ++i) {
    cutStartTimer(timer), sdkStartTimer(&watch);
    usleep(2000);
    EXPECT_GE(cutGetTimerValue(timer), 2 * (i + 1));  // a running interval counts
    cutStopTimer(timer), sdkStopTimer(&watch);
  }
  EXPECT_FLOAT_EQ(cutGetAverageTimerValue(timer), cutGetTimerValue(timer) / 2);
  EXPECT_GE(sdkGetAverageTimerValue(&watch), 2);
  cutResetTimer(timer), sdkResetTimer(&watch);
  EXPECT_EQ(cutGetTimerValue(timer) + sdkGetTimerValue(&watch), 0);

  cutDeleteTimer(timer), sdkDeleteTimer(&watch);
  for (const unsigned bad : {timer, 0U, 1U << 30}) EXPECT_EQ(cutStartTimer(bad), CUTFalse);
  EXPECT_FALSE(sdkStartTimer(&watch));
  EXPECT_EXIT(cutilCheckError(cutStopTimer(timer)), ::testing::ExitedWithCode(1),
              "timers_test.cpp.*cutStopTimer");
}

TEST(Cutil, HandlesAreSharedBetweenCFilesAndTheAuditPointsAtTheirLines) {
  const workspace folder;
  write_file(
      folder / "make.c",
      "#include <cutil.h>\nunsigned make(void) { unsigned t; cutCreateTimer(&t); return t; }\n");
  write_file(folder / "main.c",
             "#include <cutil.h>\n#include <unistd.h>\nunsigned make(void);\nint main(void) { "
             "unsigned t = make();\n"
             "CUT_SAFE_CALL(cutStartTimer(t))\nusleep(5000);\ncutStopTimer(t);\nprintf(\"%f "
             "s\\n\", cutGetTimerValue(t)); }\n");
  const summary run =
      folder.record("./a.out", "cc -gdwarf-4 -Wall -Werror -I$S/compat make.c main.c &&");
  EXPECT_EQ(findings(run), "wrong-unit");
  EXPECT_EQ(std::tuple(file_name(run.timers.at(0).start.file), run.timers[0].start.line,
                       run.timers[0].stop.line),
            std::tuple("main.c", 5U, 7U));
}

TEST(Clocks, TheHostsAreMeasured) {
  const auto survey = nlohmann::json::parse(
      workspace().shell("CUDA_VISIBLE_DEVICES= kerntime clocks --format json").out);
  EXPECT_TRUE(survey.at("gpu").is_null());
  EXPECT_EQ(survey.at("host").back().at("resolution_ns"), 1e9);
  for (const auto& clock : survey.at("host")) EXPECT_GT(clock.at("cost_ns"), 0);
  EXPECT_TRUE(mentions(survey.at("recommendation").at(0), "steady_clock"));
}

class GpuTimers : public ::testing::Test, protected workspace {
 protected:
  void SetUp() override { KERNTIME_NEEDS_GPU(); }

  std::vector<scope_summary> scopes_of(const std::string& name) {
    EXPECT_EQ(shell("scoped " + name).status, 0);
    return read_result_set(*this / "scopes.json").scopes;
  }
};

TEST_F(GpuTimers, NestAcrossThreadsAndStreams) {
  const auto scopes = scopes_of("nested");
  EXPECT_NEAR(scopes.at(0).gpu_uncovered.count(), 20e6, 1e6);
  EXPECT_NEAR(scopes.at(1).gpu.total.count(), 40e6, 0.4e6);
}

TEST_F(GpuTimers, LeaveCapturesErrorsAndResetsAlone) {
  const auto captured = scopes_of("captured");
  ASSERT_EQ(captured.size(), 4U);
  for (const scope_summary& scope : captured)
    EXPECT_EQ(scope.captured, scope.name == "earlier" ? 0U : 1U);
  EXPECT_EQ(scopes_of("exhausted").at(0).dropped, 24U);
  const auto reset = scopes_of("reset");
  EXPECT_EQ(reset.at(0).dropped, 1U);
  EXPECT_NEAR(reset.at(1).gpu.median.count(), 10e6, 0.2e6);
}

TEST_F(GpuTimers, AreRangesUnderTheRecorderAndDrawNoFindings) {
  const summary run = record("overlap");
  EXPECT_EQ(run.ranges.size(), 3U);
  EXPECT_TRUE(run.timers.empty()) << text_report(run);
}

TEST_F(GpuTimers, ClocksRanksTheMethods) {
  const auto methods =
      nlohmann::json::parse(shell("kerntime clocks --format json").out).at("gpu").at("methods");
  EXPECT_TRUE(methods.at(0).at("error_ns").is_null());
  EXPECT_GT(methods.at(1).at("error_ns"), methods.at(3).at("error_ns"));
  EXPECT_GT(methods.at(3).at("error_ns"), methods.at(4).at("error_ns"));
}

}  // namespace
}  // namespace kerntime::testing
