// The recorder's GPU side, on a stand-in for CUPTI.
#include "base/format.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

class FakeCupti : public ::testing::Test, protected workspace {
 protected:
  void SetUp() override {
    if (!fs::exists(build_folder() / "tests/programs/private/libfake_cupti.so"))
      GTEST_SKIP() << "built without the CUDA toolkit";
  }

  summary play(const std::string& fault, const std::string& command = "behaviours starts_cuda") {
    return record(
        command,
        text("KERNTIME_CUPTI=$B/tests/programs/private/libfake_cupti.so FAKE_CUPTI={}", fault));
  }
};

TEST_F(FakeCupti, ItsRecordsAreDecoded) {
  const summary run = play("");
  EXPECT_TRUE(run.complete) << text_report(run);
  const kernel_summary& kernel = kernel_named(run, "demo::saxpy<float>");
  EXPECT_EQ(kernel.total, 15ms);
  EXPECT_EQ(kernel.shape.blocks(), 8U);
  EXPECT_GE(run.time.host[category::kernel_wait], 15ms);
  const copy_summary& copy = run.copies.at(0);
  EXPECT_EQ(std::tuple(copy.way, copy.memory, copy.bytes),
            std::tuple(direction::to_host, host_memory::pinned, 4096U));
}

TEST_F(FakeCupti, EachFailureIsNamedAndTheProgramGoesOn) {
  for (const auto& [fault, kind] : {std::pair("taken", "other-profiler"),
                                    {"refuses", "no-cupti"},
                                    {"drops", "lost-records"},
                                    {"steps", "clock-step"},
                                    {"loses_a_graph", "lost-records"},
                                    {"leaks", "device-fault"},
                                    {"hangs", "lost-records"}}) {
    const summary run = play(fault);
    EXPECT_TRUE(!run.complete && has_notice(run, kind)) << text_report(run);
    EXPECT_GE(timer_printing(run, "afterwards").reading, 2ms);
  }
}

// The share of a step that was put down to the line of that file which ends with this word.
double share_of_line(const summary& run, std::string_view word) {
  const loop_summary& steps = run.loops.at(0);
  for (const line_summary& line : steps.lines) {
    if (line.place.code.ends_with(word)) return ratio(line.host, steps.steady.elapsed.length());
  }
  return 0;
}

TEST_F(FakeCupti, HostCodeBetweenCallsIsSampledAndTheProgramIsNotInterrupted) {
  shell("ln -s $S/tests tests");
  const summary run = play("", "host_loop > printed");
  SCOPED_TRACE(text_report(run));
  EXPECT_EQ(read_file(*this / "printed"), "interrupted 0\n");
  EXPECT_EQ(run.loops.at(0).found.count, 200U);
  EXPECT_GT(share_of_line(run, "sleeps"), 0.5);
  EXPECT_TRUE(run.suggestions.at(0).place.code.ends_with("sleeps"));
}

TEST_F(FakeCupti, UnderEachPythonASampleHasItsLine) {
  KERNTIME_NEEDS_TOOL("python3");
  for (const std::string& python : pythons()) {
    const summary run = play("", python + " $S/tests/programs/host_loop.py");
    SCOPED_TRACE(python + "\n" + text_report(run));
    EXPECT_GT(share_of_line(run, "sleeps"), 0.5);
    EXPECT_GT(share_of_line(run, "computes"), 0);  // on a busy machine, it gets few samples
  }
}

TEST_F(FakeCupti, UnderEachPythonUnprintedTimersAreToldFromWaitsAndWarmUps) {
  KERNTIME_NEEDS_TOOL("python3");
  for (const std::string& python : pythons()) {
    const summary run = play("", python + " $S/tests/programs/unprinted_timers.py");
    std::map<u32, u32> lines;
    for (const timer& t : run.timers) {
      lines[t.start.line] = t.stop.line;
      EXPECT_FALSE(t.in_doubt) << python;
    }
    EXPECT_EQ(lines, (std::map<u32, u32>{{16, 18}, {22, 25}, {29, 31}, {47, 47}, {48, 48}}))
        << python;
  }
}

TEST_F(FakeCupti, ADriftingClockIsFollowed) {
  const summary run = play("drifts");
  EXPECT_TRUE(run.complete) << text_report(run);
  // Its clock runs 0.5% fast, so one offset for the whole run would misplace these by 0.4 ms.
  EXPECT_LT(kernel_named(run, "demo::saxpy<float>").queue_delay, 100us);
  EXPECT_NEAR(ms(kernel_named(run, "demo::saxpy<float>").total), 15 / 1.005, 0.02);
}

TEST_F(FakeCupti, AKernelThatNeverEndsIsNamedAndThoseBeforeItAreKept) {
  const summary run = play("never_ends");
  EXPECT_EQ(kernel_named(run, "demo::saxpy<float>").count, 3U);
  EXPECT_TRUE(mentions(text_report(run), "had not finished stuck,"));
}

TEST_F(FakeCupti, ARunMayOutgrowTheSpoolAndAKernelOutlastItsNeighbours) {
  // Undrained, these would take over 80 MB of spool.
  const summary run =
      play("none FAKE_LAUNCHES=1500000", "--spool-limit 60MB behaviours starts_cuda");
  EXPECT_TRUE(run.complete) << text_report(run);
  EXPECT_EQ(kernel_named(run, "brief").count, 1'500'000U);
  EXPECT_GT(kernel_named(run, "persistent").launch_cost, 0ns);
}

TEST_F(FakeCupti, AnOldOneIsSaidToHideFullQueues) {
  EXPECT_TRUE(has_notice(play("is_old"), "old-cupti"));
  EXPECT_FALSE(has_notice(play(""), "old-cupti"));
}

TEST_F(FakeCupti, CopiesBetweenGpusAreNotTracedWhereThatCouldCrashAGraph) {
  for (const auto& [setting, is_said] : {std::pair("none FAKE_GRAPH_ON_GPUS=1", false),
                                         {"none FAKE_GRAPH_ON_GPUS=2", true},
                                         {"is_13_2 FAKE_GRAPH_ON_GPUS=2", false}}) {
    const summary run = play(setting);
    EXPECT_FALSE(has_notice(run, "signal")) << setting;
    EXPECT_EQ(has_notice(run, "no-peer-copies"), is_said) << setting;
    EXPECT_NE(run.complete, is_said) << setting;
  }
}

TEST_F(FakeCupti, EachProcessesGpuZeroIsToldApart) {
  const summary run =
      play("", "sh -c 'for card in a b a; do FAKE_GPU=$card behaviours starts_cuda; done'");
  ASSERT_EQ(run.devices.size(), 2U);
  EXPECT_EQ(run.devices[0].name + run.devices[1].name, "ab");
  EXPECT_EQ(run.devices[0].work, 2 * run.devices[1].work);
}

TEST_F(FakeCupti, ALaterCopyLoadsAndTheProgramGetsCuptiForItself) {
  const summary run = play("", "sh -c 'behaviours brings_its_own_cupti >printed'");
  EXPECT_TRUE(mentions(read_file(*this / "printed"), "has the new function 1\nsubscribed 0\n"));
  EXPECT_TRUE(!run.complete && has_notice(run, "other-profiler"));
  EXPECT_EQ(kernel_named(run, "demo::saxpy<float>").count, 3U);
  EXPECT_TRUE(timer_printing(run, "afterwards").judged);
  EXPECT_FALSE(timer_printing(run, "unseen").judged);
}

TEST_F(FakeCupti, CountersGiveAVerdictOrTheReasonWhyNot) {
  const summary run = play("", "--counters kernel_loop 100 200");
  if (has_notice(run, "no-counters")) GTEST_SKIP() << "this toolkit's CUPTI cannot sample";
  // The rare kernel is launched once, long after the first burst.
  for (const char* name : {"last", "rare"}) {
    const kernel_limit& limit = kernel_named(run, name).limit;
    EXPECT_EQ(limit.bound, limited_by::memory) << text_report(run);
    EXPECT_NEAR(limit.dram_bytes.value_or(0), 200e6, 2e6);
  }
  EXPECT_TRUE(mentions(kernel_named(run, "first").limit.why_unknown, "too short"));
  for (const auto& [fault, words] :
       {std::pair("overflows", "buffer overflowed"), {"shares_the_card", "another process"}}) {
    const kernel_limit limit =
        kernel_named(play(fault, "--counters kernel_loop 100 200"), "last").limit;
    EXPECT_TRUE(limit.bound == limited_by::unknown && !limit.dram_bytes);
    EXPECT_TRUE(mentions(limit.why_unknown, words));
  }
  const summary refused = play("forbids_counters", "--counters kernel_loop 100 200");
  EXPECT_TRUE(refused.complete && mentions(text_report(refused), "run as root"));
  EXPECT_EQ(kernel_named(refused, "last").limit.occupancy, 0.5);
}

TEST_F(FakeCupti, LightCountsEveryLaunchAndNamesWhatItMissed) {
  const summary run = play("", "--light kernel_loop 30000 20");
  SCOPED_TRACE(text_report(run));
  const kernel_summary& last = kernel_named(run, "last");
  EXPECT_EQ(last.count, 30'000U);
  EXPECT_NEAR(ms(last.total), 600, 1);
  EXPECT_LT(last.estimate.value().traced_count, 10'000U);
  EXPECT_NEAR(static_cast<double>(run.loops.at(0).found.count), 30'000, 10);
  EXPECT_FALSE(timer_printing(run, "all kernels").judged);
  EXPECT_LT(run.ranges.at(0).longest, 200ms);  // none is paired across a pause
  const bool was_missed =
      run.untraced_kernels.size() == 1 && run.untraced_kernels[0].name == "rare";
  EXPECT_TRUE(was_missed || kernel_named(run, "rare").count == 1);
  EXPECT_TRUE(mentions(shell("kerntime run --light --counters true").err, "Give one of the two"));
}

TEST_F(FakeCupti, LightDoesNotTakeOtherWorkOrAPauseForSteps) {
  const summary evaluating = play("", "--light kernel_loop 8000 20 evaluates");
  EXPECT_NEAR(static_cast<double>(evaluating.loops.at(0).found.count), 8000, 100)
      << text_report(evaluating);
  const summary pausing = play("", "--light kernel_loop 8000 20 pauses");
  EXPECT_LE(pausing.loops.at(0).replayed.value().untraced, pausing.loops[0].mean());
  EXPECT_TRUE(pausing.loops[0].quiet.value().unexplained > 700ms) << text_report(pausing);
  EXPECT_TRUE(has_notice(play("", "--light kernel_loop 3000 20 is_killed"), "light"));
}

TEST_F(FakeCupti, LightRecordingsAreNotComparedByTheirWindows) {
  play("", "--light kernel_loop 8000 20");
  const std::string compared = shell("kerntime diff --all run.kerntime run.kerntime").out;
  EXPECT_TRUE(mentions(compared, "the whole run"));
  EXPECT_FALSE(mentions(compared, "host-code"));
}

TEST_F(FakeCupti, LightTracesAllOfAProgramThatLaunchesLittle) {
  const summary run = play("", "--light kernel_loop 100 200");
  EXPECT_FALSE(has_notice(run, "light") || kernel_named(run, "last").estimate);
}

}  // namespace
}  // namespace kerntime::testing
