// From the probes' samples to the figures that rest on them.
#include "session/calibration.hpp"

#include <csignal>

#include "session/probe_turns.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

probe_results launches_taking(nanos each) {
  probe_results results;
  results[tracing_probe::launch] = {100, {90 * each, 100 * each, 300 * each}};
  return results;
}

// Tracing adds `added` to a launch that is then recorded as taking 3 µs, as the scripted ones are.
std::vector<calibration_row> calibration_of(nanos added, nanos doubt = 0ns) {
  const nanos traced = 3260ns;
  return {{tracing_probe::launch, 100, 100 * (traced - added), 100 * traced, 100 * doubt},
          {tracing_probe::quick_launch, 1, traced - added, traced, doubt},
          {tracing_probe::small_copy, 1, 9us, 9us + added, 0ns},
          {tracing_probe::idle_wait, 1, 1us, 1us + added / 3, 0ns},
          {tracing_probe::graph_launch, 100, 3us, 100us, 0ns},
          {tracing_probe::queued_kernel, 100, 100us, 100us, 0ns},
          {tracing_probe::graph_node, 100, 50us, 80us, 0ns},
          {tracing_probe::block, 1000, 700ns, 770ns, 0ns}};
}

summary launch_bound_with(std::vector<calibration_row> calibration) {
  scripted_run app;
  for (int i = 0; i < 200; ++i) app.at(10).host_work(1us), app.launch(200ns);
  app.at(11).wait_for_device();
  app.recorded.calibration = std::move(calibration);
  return app.analysed();
}

TEST(Calibration, ADriftingHostAndOneDisturbedTurnDoNotMoveIt) {
  probe_differences found;
  for (const int turn : {0, 1, 2, 3, 4}) {
    const nanos now = 4us + turn * 400ns;
    found.add(launches_taking(now), launches_taking(now + 200ns + (turn == 2 ? 9us : 2us)),
              launches_taking(now + 400ns));
  }
  const std::vector<calibration_row> rows = std::move(found).rows();
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(per(rows[0].traced - rows[0].untraced, rows[0].repeats), 2us);
  EXPECT_EQ(rows[0].doubt, 0ns);
}

TEST(Calibration, TurnsThatWereNotTracedGiveNothing) {
  probe_differences found;
  for (const int turn : {0, 1, 2, 3, 4})
    found.add(launches_taking(4us), turn < 2 ? launches_taking(6us) : probe_results{},
              launches_taking(4us));
  EXPECT_TRUE(std::move(found).rows().empty());
}

TEST(Calibration, TheUntracedStepAndTheLedgerFollowIt) {
  for (const nanos added : {600ns, 1200ns}) {
    const summary run = launch_bound_with(calibration_of(added));
    const step_replay& steps = run.loops.at(0).replayed.value();
    EXPECT_NEAR(as_double(steps.untraced), as_double(run.loops[0].mean() - added), 30);
    EXPECT_LT(steps.untraced_low, steps.untraced - added / 4);
    EXPECT_GT(steps.untraced_high, steps.untraced + added / 4);
    EXPECT_NEAR(ms(run.time.host[category::recorder]), ms(200 * added), 0.002);
    EXPECT_TRUE(mentions(text_report(run), "were calibrated after the run"));
  }
}

TEST(Calibration, AnAssumedCostIsNeverCalledMeasured) {
  const summary none = launch_bound_with({}),
                noisy = launch_bound_with(calibration_of(600ns, 500ns));
  EXPECT_FALSE(none.costs.host_is_measured || noisy.costs.host_is_measured);
  EXPECT_EQ(none.loops.at(0).replayed.value().untraced,
            noisy.loops.at(0).replayed.value().untraced);
  EXPECT_TRUE(mentions(text_report(none), "are assumed, to about"));
  EXPECT_TRUE(mentions(text_report(noisy), "on the host are assumed"));
}

TEST(Calibration, TheGpusCostsStandThoughTheHostWasBusy) {
  const tracing_costs costs = costs_from(calibration_of(600ns, 500ns));
  EXPECT_EQ(std::tuple(costs.between_kernels, costs.for_node_on_gpu), std::tuple(0ns, 300ns));
  EXPECT_NEAR(costs.ns_for_block, 0.07, 1e-9);
}

TEST(Calibration, OnlyRunsThatTracingDistortsPayForOne) {
  const auto needs = [](u64 launches, u32 blocks, u32 ranks,
                        calibrating wanted = calibrating::where_it_matters) {
    recording run;
    run.op_kinds.push_back({.grid_x = blocks, .grid_y = 1, .grid_z = 1});
    run.threads.emplace_back().info.op_count = launches;
    run.job = {{0, ranks}};
    return needs_calibration(run, wanted);
  };
  EXPECT_FALSE(needs(999, 1000, 1));
  EXPECT_TRUE(needs(1000, 1000, 1));
  EXPECT_TRUE(needs(1, 1 << 20, 1));
  EXPECT_FALSE(needs(1000, 1000, 2));
  EXPECT_TRUE(needs(1, 1, 2, calibrating::always));
  EXPECT_FALSE(needs(1000, 1 << 20, 1, calibrating::off));
  EXPECT_FALSE(needs_calibration({}, calibrating::always));
  recording interrupted;
  interrupted.op_kinds.emplace_back();
  interrupted.run.signal = SIGINT;
  EXPECT_FALSE(needs_calibration(interrupted, calibrating::always));
}

}  // namespace
}  // namespace kerntime::testing
