// --light and tracing's own cost, on benchmarks/distortions.cu and a loop with a known fault.
#include "base/format.hpp"
#include "support/gpu.hpp"

namespace kerntime::testing {
namespace {

class Light : public SavedOrLive {};

TEST_P(Light, EveryLaunchIsCountedThoughFewAreTraced) {
  const summary run = run_of(GetParam(), "light.empty", "--light $B/benchmarks/distortions empty");
  SCOPED_TRACE(text_report(run));
  const kernel_summary& kernel = kernel_named(run, "empty");
  EXPECT_EQ(kernel.count, 300'005U);
  EXPECT_LT(kernel.estimate.value().traced_count, 60'000U);
  EXPECT_NEAR(static_cast<double>(run.loops.at(0).found.count), 300'005, 100);
  EXPECT_TRUE(run.loops[0].has_quiet_time() && run.complete && has_notice(run, "light"));
  EXPECT_EQ(run.wrong_timers(), 0U);
}

TEST_P(Light, TheAdviceIsAFullTraces) {
  const summary run = run_of(GetParam(), "light.springs", "--light springs");
  SCOPED_TRACE(text_report(run));
  const advice full = run_of(source::saved, "loops.springs", "").suggestions.at(0);
  EXPECT_EQ(std::pair(run.suggestions.at(0).kind, run.suggestions[0].place.where.line),
            std::pair(full.kind, full.place.where.line));
  EXPECT_NEAR(static_cast<double>(run.loops.at(0).found.count), 605, 5);
}

TEST_P(Light, AGraphsKernelsKeepTheirTimes) {
  const summary run = run_of(GetParam(), "light.graph", "--light $B/benchmarks/distortions graph");
  SCOPED_TRACE(text_report(run));
  const kernel_summary& tick = kernel_named(run, "tick");
  EXPECT_EQ(tick.count, 505U * 2000);
  EXPECT_LT(tick.mean(), 2 * tick.median);
  EXPECT_NEAR(static_cast<double>(run.loops.at(0).found.count), 505, 5);
  EXPECT_FALSE(run.loops[0].has_quiet_time());
  // Tracing doubles the time of such a graph.
  EXPECT_GT(run.time.host[category::recorder], run.time.host[category::launch] / 5);
}

TEST_P(Light, ACalibrationMeasuresEachCost) {
  const summary run =
      run_of(GetParam(), "calibrated", "--calibrate always $B/examples/naive_timer");
  SCOPED_TRACE(text_report(run));
  const tracing_costs assumed, &found = run.costs;
  ASSERT_TRUE(found.gpu_is_measured && (found.host_is_measured || GetParam() == source::gpu));
  EXPECT_NEAR(std::log2(found.share_of_launch / assumed.share_of_launch), 0, 1);
  EXPECT_NEAR(std::log2(found.ns_for_block / assumed.ns_for_block), 0, 2);
  EXPECT_NE(found.ns_for_block, assumed.ns_for_block);
}

TEST_P(Light, ATimersUntracedReadingAgreesWithTheUntracedStep) {
  for (const auto& [loop, steps] :
       {std::pair<std::string, u64>("empty", 3000), {"graph", 10}, {"blocks", 20}}) {
    const summary run =
        run_of(GetParam(), "distortions." + loop,
               text("--calibrate never $B/benchmarks/distortions {} {}", loop, steps));
    SCOPED_TRACE(text_report(run));
    const timer& whole = run.timers.at(0);
    EXPECT_NEAR(ratio(per(whole.reading - whole.holds.recorder, steps),
                      run.loops.at(0).replayed.value().untraced),
                1, 0.07);
  }
}

TEST(SavedLight, JaxsCompilingIsNotGivenTheStepsThatFollowIt) {
  const summary run = run_of(source::saved, "light.jax", "");
  EXPECT_NEAR(static_cast<double>(run.loops.at(0).found.count), 20'000, 20);
  EXPECT_NEAR(ms(run.loops[0].mean()), 0.1135, 0.015);  // as the script printed
}

TEST(SavedLight, StepsGoOnPastAWindowThatClosedLate) {
  whole_run run =
      read_whole(open_recording(source_folder() / "tests/recordings/light.springs.kerntime"));
  process_record& process = run.recorded.processes.at(0);
  process.windows.at(0).duration += 5ms;
  process.quiet.at(0).start += 5ms;
  for (launch_count_row& row : process.launch_counts) {
    if (row.start + 5ms == process.quiet[0].start) row.start += 5ms;
  }
  EXPECT_NEAR(static_cast<double>(summary_of(run).loops.at(0).found.count), 605, 5);
}

INSTANTIATE_TEST_SUITE_P(Saved, Light, ::testing::Values(source::saved));
INSTANTIATE_TEST_SUITE_P(Gpu, Light, ::testing::Values(source::gpu));

}  // namespace
}  // namespace kerntime::testing
