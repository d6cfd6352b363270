// The programs in programs/, whose work is of known size.
#include <set>

#include "support/gpu.hpp"

namespace kerntime::testing {
namespace {

using enum category;

class Recording : public SavedOrLive {
 protected:
  static summary run(const std::string& name, const std::string& arguments,
                     const std::string& environment = "") {
    return run_of(GetParam(), name, arguments, environment);
  }
  static summary workload(const std::string& name) {
    summary recorded = run("workloads." + name, "workloads " + name);
    EXPECT_TRUE(recorded.complete) << text_report(recorded);
    return recorded;
  }
  static summary fault(const std::string& name) { return run("faults." + name, "faults " + name); }
};

TEST_P(Recording, ThePlantedLedgerIsFound) {
  const summary planted = run("basic_timers.planted_ledger", "basic_timers planted_ledger");
  EXPECT_NEAR(ms(planted.time.host[host_code]), 700, 21);
  EXPECT_NEAR(ms(planted.time.host[kernel_wait]), 200, 6);
  EXPECT_GT(planted.time.host[cuda_startup], 20ms);
  EXPECT_NEAR(ms(planted.time.gpu.computing), 300, 1);
}

TEST_P(Recording, TheExampleIsCaught) {
  const summary naive = run("naive_timer", "naive_timer");
  EXPECT_EQ(findings(naive), "one-time-cost,unwaited-work");
  EXPECT_TRUE(has_advice(naive, "startup-dominates"));
  EXPECT_LT(naive.timers.at(0).holds.host, naive.timers.at(0).holds.one_time);
}

TEST_P(Recording, ACutilProgramIsCaughtAtItsOwnLines) {
  const summary old = run("old_style", "old_style");
  EXPECT_EQ(findings(old), "unwaited-work");
  const timer& found = timer_printing(old, "Processing time");
  EXPECT_EQ(file_name(found.start.file), "old_style.cu");
  EXPECT_EQ(std::pair(found.start.line, found.stop.line), std::pair(17U, 20U));
}

TEST_P(Recording, WaitsAreWaitsByAnyName) {
  EXPECT_NEAR(ms(workload("hidden_waits").time.host[kernel_wait]), 100, 3);
  EXPECT_NEAR(ms(workload("polling").time.host[kernel_wait]), 100, 5);
  const summary queued = workload("full_queue");
  EXPECT_GT(queued.time.host[kernel_wait], 250ms);
  EXPECT_LT(queued.time.host[recorder], 50ms);
  const summary blocking = run("launch_blocking", "basic_timers no_sync", "CUDA_LAUNCH_BLOCKING=1");
  EXPECT_NEAR(ms(blocking.time.host[kernel_wait]), 20, 1);
  EXPECT_EQ(findings(blocking), "");
}

TEST_P(Recording, CopiesKeepTheirKindAndOverlapCountsOnce) {
  const summary copies = workload("copies");
  std::set<std::string> kinds;
  for (const copy_summary& row : copies.copies) {
    kinds.insert(transfer_name(row.type, row.way, row.memory));
    EXPECT_EQ(row.bytes, 64U << 20);
    if (row.memory == host_memory::pinned) {
      EXPECT_NEAR(ms(copies.time.gpu.both), ms(row.total), 0.05);
    }
  }
  EXPECT_EQ(kinds, (std::set<std::string>{"memset", "to GPU, pageable", "to GPU, pinned",
                                          "to host, pageable"}));
}

TEST_P(Recording, AdviceComesOnlyWhereItIsDue) {
  EXPECT_TRUE(has_advice(workload("tiny_launches"), "launch-bound"));
  const summary replays = workload("tiny_graphs");
  EXPECT_GT(replays.time.gpu.idle_during[launch], 2ms);
  EXPECT_FALSE(has_advice(replays, "launch-bound"));
  EXPECT_TRUE(has_advice(workload("pageable_loop"), "pageable-copies"));
  EXPECT_TRUE(has_advice(workload("wait_in_loop"), "blocking-call-in-loop"));
  EXPECT_TRUE(has_advice(workload("allocation_loop"), "allocation-in-loop"));
  for (const advice& given : workload("busy_launches").suggestions)
    EXPECT_EQ(given.kind, "startup-dominates");
  EXPECT_TRUE(workload("steady").suggestions.empty());
  EXPECT_TRUE(mentions(text_report(workload("large_grid")), "lengthens"));
}

TEST_P(Recording, ThreadsGraphsAndTheDriverApiAreCovered) {
  const summary threads = workload("threads");
  EXPECT_NEAR(ms(kernel_named(threads, "spin").total), 80, 1);
  EXPECT_LT(threads.time.gpu.computing, 40ms);
  EXPECT_EQ(kernel_named(workload("graphs"), "spin").count, 15U);
  const summary driver = workload("driver_api");
  EXPECT_NEAR(ms(timer_printing(driver, "kernel").kernel_time), 7, 0.1);
  EXPECT_EQ(findings(driver), "");
}

TEST_P(Recording, RangesAndMigrationsAreCovered) {
  const summary ranges = workload("ranges");
  ASSERT_EQ(ranges.ranges.size(), 3U);
  EXPECT_EQ(ranges.ranges[1].name, "wait µ");
  EXPECT_EQ(ranges.ranges[2].name, "solver:step");
  EXPECT_NEAR(ms(ranges.ranges[2].gpu_work), 15, 0.1);
  std::map<migration_type, u64> amounts;
  for (const migration_summary& row : workload("managed").migrations)
    amounts[row.type] = row.amount;
  EXPECT_EQ(amounts[migration_type::to_device], 4U << 20);
  EXPECT_EQ(amounts[migration_type::to_host], 4U << 20);
}

TEST_P(Recording, ItCanBeNarrowed) {
  for (const std::string mode : {"follow", "wait"}) {
    const summary ranged =
        run("profiler_range." + mode, "--profiler-range " + mode + " workloads profiler_range");
    EXPECT_NEAR(ms(kernel_named(ranged, "spin").total), 10, 0.1);
    EXPECT_TRUE(ranged.complete) << text_report(ranged);
  }
  const summary window = run("window", "--delay 1s --duration 300ms workloads steady");
  EXPECT_NEAR(static_cast<double>(kernel_named(window, "spin").count), 30, 2);
  EXPECT_TRUE(window.complete);
  EXPECT_EQ(window.time.gpu.busy() + window.time.gpu.idle, 300ms);
}

TEST_P(Recording, ChildProcessesAreCoveredWithEitherRuntime) {
  const summary script = run("children", "sh -c 'faults work; faults_shared_cudart work; true'");
  EXPECT_EQ(kernel_named(script, "spin").count, 60U);
  EXPECT_NEAR(ms(script.time.host[kernel_wait]), 600, 10);
  EXPECT_LT(script.time.host[host_code], 50ms);
}

TEST_P(Recording, AnyOrderlyEndLosesNothing) {
  for (const auto& [name, kernels] : {std::pair("quick_exit_3", 30U),
                                      {"forks", 60},
                                      {"resets", 60},
                                      {"exits_while_running", 31},
                                      {"exit_from_handler", 31}}) {
    const summary ended = fault(name);
    EXPECT_TRUE(ended.complete) << text_report(ended);
    EXPECT_EQ(kernel_named(ended, "spin").count, kernels) << name;
  }
}

TEST_P(Recording, ADeathLosesLittleAndSaysSo) {
  for (const char* name : {"crash", "killed", "interrupted_wait", "execs", "device_fault"}) {
    const summary ended = fault(name);
    SCOPED_TRACE(text_report(ended));
    EXPECT_FALSE(ended.complete);
    // CUPTI 12 hands a buffer over only when it is full.
    if (ended.cupti_version < 130000 && ended.kernels.empty()) {
      EXPECT_TRUE(has_notice(ended, "lost-records"));
      EXPECT_TRUE(mentions(text_report(ended), "GPU busy for an unknown time"));
    } else {
      EXPECT_GE(kernel_named(ended, "spin").count, 8U);
    }
    EXPECT_GE(ended.time.host[kernel_wait], 299ms);
    EXPECT_LT(ended.time.host[host_code], 50ms);
    EXPECT_EQ(has_notice(ended, "device-fault"), name == std::string("device_fault"));
  }
}

TEST_P(Recording, KillingKerntimeKeepsTheGpusWork) {
  const workspace folder;
  fs::path file = source_folder() / "tests/recordings/unfinished.kerntime";
  if (GetParam() == source::gpu) {
    folder.shell(R"sh(kerntime run -o unfinished.kerntime faults steady_work >log & pid=$!
        until [ -s log ]; do sleep 0.05; done; sleep 1; kill -KILL $pid; wait $pid
        [ -z "$KERNTIME_SAVE_RECORDINGS" ] || cp unfinished.kerntime "$KERNTIME_SAVE_RECORDINGS")sh");
    file = folder / "unfinished.kerntime";
  }
  const summary so_far = summarise(open_recording(file));
  SCOPED_TRACE(text_report(so_far));
  EXPECT_TRUE(!so_far.complete && has_notice(so_far, "unfinished"));
  EXPECT_EQ(so_far.time.host.total(), so_far.run.wall);
  EXPECT_GE(kernel_named(so_far, "spin").count, 70U);
  EXPECT_NEAR(ms(kernel_named(so_far, "spin").median), 10, 0.05);
  EXPECT_TRUE(timer_printing(so_far, "step kernel").is_wrong());
}

TEST_P(Recording, WorkLaunchedFromTheGpuIsSaidToBeUnseen) {
  for (const std::string name : {"children", "graph_from_device"}) {
    const summary family = run("unseen." + name, "unseen " + name);
    SCOPED_TRACE(text_report(family));
    EXPECT_TRUE(!family.complete && has_notice(family, "device-launches"));
    EXPECT_FALSE(timer_printing(family, "family").judged);
    EXPECT_GT(family.time.gpu.unknown, 90ms);
    EXPECT_TRUE(timer_printing(family, "plain").is_wrong());
  }
}

TEST_P(Recording, AHungKernelIsNamedAndTheFinishedOnesAreKept) {
  const summary hung = run("unseen.hangs", "unseen hangs");
  EXPECT_EQ(kernel_named(hung, "spin").count, 100U);
  EXPECT_TRUE(mentions(text_report(hung), "had not finished stuck,"));
}

TEST_P(Recording, AGraphMadeBeforeRecordingBeganIsSeenWhole) {
  const summary loops = run("unseen.loop_in_ranges", "--profiler-range wait unseen loop_in_ranges");
  EXPECT_EQ(kernel_named(loops, "count_down").count, 60U);
  EXPECT_TRUE(loops.complete && has_notice(loops, "graph-loops")) << text_report(loops);
  EXPECT_FALSE(timer_printing(loops, "loops").judged);
}

TEST_P(Recording, TheProgramsOwnProfilerEndsTheRecordingOfGpuWork) {
  const summary shared = run("own_profiler.later", "own_profiler later");
  EXPECT_EQ(kernel_named(shared, "empty").count, 100U);
  EXPECT_TRUE(mentions(text_report(shared), "started a profiler of its own"));
}

TEST_P(Recording, WithoutAGpuOrUnderAnotherToolOneSentenceSaysSo) {
  const summary hidden = run("no_device", "naive_timer", "CUDA_VISIBLE_DEVICES=");
  ASSERT_EQ(hidden.notices.size(), 1U);
  EXPECT_EQ(hidden.notices[0].kind, "no-gpu");
  if (GetParam() == source::gpu && workspace().shell("command -v compute-sanitizer").status != 0)
    return;
  const summary shared = run("other_profiler", "--spool-limit 100MB compute-sanitizer naive_timer");
  EXPECT_EQ(shared.run.exit_code, 0U);
  EXPECT_TRUE(has_notice(shared, "other-profiler"));
}

TEST_P(Recording, PyTorchIsRecordedAndItsTimersJudged) {
  if (GetParam() == source::gpu &&
      workspace()
              .shell("python3 -c 'import importlib.util as u; exit(not u.find_spec(\"torch\"))'")
              .status != 0) {
    GTEST_SKIP() << "PyTorch is not installed";
  }
  const summary training = run("train", "python3 train.py", "cp $S/tests/gpu/programs/train.py .;");
  EXPECT_TRUE(training.complete);
  EXPECT_EQ(training.ranges.at(0).count, 20U);
  EXPECT_GT(training.all_kernels.count, 200U);
  ASSERT_EQ(training.timers.size(), 3U);
  EXPECT_EQ(training.wrong_timers(), 1U);
  EXPECT_EQ(timer_printing(training, "matmul").findings.at(0).kind, "unwaited-work");
}

// Its kernel fetches 268 MB on demand, and the driver kept the records of under half of that.
TEST(KeptRecording, HeavyFaultingIsFoundDespiteDroppedRecords) {
  const summary run = run_of(source::saved, "heavy_faulting", "");
  EXPECT_EQ(verdict_of(run.timers.at(0)), "wrong: page-migration");
  EXPECT_EQ(verdict_of(timer_printing(run, "prefetched")), "no fault found");
  EXPECT_TRUE(mentions(text_report(run), "These may be too low"));
}

// PyTorch submits the backward pass from a thread of its own.
TEST(KeptRecording, AnEpochsTimerCountsTheBackwardPass) {
  const summary run = run_of(source::saved, "torch_epochs", "");
  const timer& epoch = timer_printing(run, "epoch");
  EXPECT_NEAR(ms(epoch.kernel_time), ms(epoch.holds.kernels), 0.01 * ms(epoch.kernel_time));
  EXPECT_TRUE(mentions(epoch.findings.at(0).message, "first-launch loading"));
  EXPECT_EQ(run.wrong_timers(), 1U);
  EXPECT_TRUE(mentions(timer_printing(run, "triton add").findings.at(0).message, "add_blocks"));
}

INSTANTIATE_TEST_SUITE_P(Saved, Recording, ::testing::Values(source::saved));
INSTANTIATE_TEST_SUITE_P(Gpu, Recording, ::testing::Values(source::gpu));

}  // namespace
}  // namespace kerntime::testing
