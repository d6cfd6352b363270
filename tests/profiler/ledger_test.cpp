#include <random>

#include "base/format.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

using enum category;

TEST(IntervalSet, AgreesWithCountingEveryMoment) {
  std::mt19937 random(1);
  const auto some_interval = [&] {
    const nanos start(random() % 200);
    return interval{start, start + nanos(random() % 20)};
  };
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<interval> first(random() % 12), second(random() % 12);
    std::ranges::generate(first, some_interval);
    std::ranges::generate(second, some_interval);
    const interval_set either = interval_set(first).with(interval_set(second));
    const interval_set only_first = interval_set(first).without(interval_set(second));
    for (int look = 0; look < 10; ++look) {
      const interval window = some_interval();
      nanos in_either{}, in_first_only{};
      for (nanos moment = window.start; moment < window.end; ++moment) {
        const auto has = [&](auto& parts) {
          return std::ranges::any_of(parts, [&](interval p) { return p.contains(moment); });
        };
        in_either += nanos(has(first) || has(second));
        in_first_only += nanos(has(first) && !has(second));
      }
      ASSERT_EQ(either.overlap(window), in_either);
      ASSERT_EQ(only_first.overlap(window), in_first_only);
    }
  }
}

TEST(Ledger, EverythingAddsUpInRandomRuns) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const summary run = summary_of(random_run(seed, 400), true);
    const gpu_account& gpu = run.time.gpu;
    ASSERT_EQ(run.time.host.total(), run.run.wall);
    ASSERT_EQ(gpu.busy() + gpu.idle, run.run.wall);
    ASSERT_LE(gpu.computing + gpu.both, run.all_kernels.total);
    for (const category_names& line : categories) {
      ASSERT_GE(gpu.idle_during[line.which], 0ns);
      ASSERT_LE(gpu.idle_during[line.which], run.time.host[line.which]);
    }
    for (const timer& t : run.timers) {
      const nanos held = std::apply([](auto... part) { return (std::max(part, 0ns) + ...); },
                                    holdings::fields(t.holds));
      ASSERT_EQ(held, t.reading) << t.printed;
    }
  }
}

TEST(Ledger, WorkBeforeTheFirstCallIsHostCode) {
  scripted_run app;
  app.host_work(150ms);
  app.start_cuda(200ms);
  app.launch(50ms);
  app.host_work(20ms);
  app.wait_for_device();
  const summary run = app.analysed();
  EXPECT_NEAR(ms(run.time.host[host_code]), 172, 0.1);
  EXPECT_EQ(run.time.host[cuda_startup], 200ms);
  EXPECT_NEAR(ms(run.time.host[kernel_wait]), 30, 0.1);
  EXPECT_EQ(run.time.host[category::exit], 1ms);
  EXPECT_NEAR(ms(run.time.gpu.idle_during[host_code]), 152, 0.1);
}

TEST(Ledger, ABlockingCopyIsSplitAtTheKernelThatItWaitsFor) {
  scripted_run app;
  app.launch(40ms);
  app.copy(5ms, direction::to_host, host_memory::pageable);
  const summary run = app.analysed();
  EXPECT_NEAR(ms(run.time.host[kernel_wait]), 40, 0.1);
  EXPECT_NEAR(ms(run.time.host[copy]), 5, 0.1);
}

TEST(Ledger, ACopyBesideAnUnrelatedKernelIsAllCopy) {
  for (const bool async : {false, true}) {
    scripted_run app;
    app.launch(100ms, scripted_run::non_blocking);
    app.host_work(1ms);
    app.copy(5ms, direction::to_host, host_memory::pinned, async);
    app.wait_for_stream(scripted_run::legacy);
    const summary run = app.analysed();
    EXPECT_NEAR(ms(run.time.host[copy]), 5, 0.1);
    EXPECT_EQ(run.time.gpu.both, 5ms);
    EXPECT_EQ(run.time.gpu.computing, 95ms);
  }
}

TEST(Ledger, AWaitIsChargedToTheWorkThatItIsOrderedAfter) {
  constexpr u32 copies = scripted_run::non_blocking, kernels = scripted_run::other_non_blocking;
  const auto ledger_of = [](auto wait) {
    scripted_run run;
    for (int i = 0; i < 30; ++i) run.launch(1ms, kernels);
    run.copy(20ms, direction::to_device, host_memory::pinned, true, copies);
    run.record_event(1, copies);
    wait(run);
    return run.analysed().time.host;
  };
  for (const ledger& host : {ledger_of([&](scripted_run& run) { run.wait_for_stream(copies); }),
                             ledger_of([](scripted_run& run) { run.wait_for_event(1); })}) {
    EXPECT_NEAR(ms(host[copy]), 20, 0.1);
    EXPECT_EQ(host[kernel_wait], 0ns);
  }
  const ledger host = ledger_of([&](scripted_run& run) { run.wait_for_stream(kernels); });
  EXPECT_NEAR(ms(host[kernel_wait]), 30, 0.5);
  EXPECT_LT(host[copy], 50us);
}

TEST(Ledger, AModuleLoadThatWaitsForAKernelIsAWait) {
  scripted_run app;
  app.launch(40ms);
  app.call("cuModuleLoadData", 41ms);
  const summary run = app.analysed();
  EXPECT_NEAR(ms(run.time.host[kernel_wait]), 40, 0.1);
  EXPECT_NEAR(ms(run.time.host[module_load]), 1 - ms(tracing_costs::largest_for_loading), 0.01);
}

TEST(Ledger, FollowsTheThreadThatDrivesTheGpu) {
  scripted_run app;
  app.start_cuda(100ms);
  app.call("cudaMalloc", 1ms);
  app.switch_to_thread(1);
  app.launch(30ms);
  app.wait_for_device();
  const summary run = app.analysed();
  ASSERT_EQ(run.time.drivers.size(), 1U);
  EXPECT_EQ(run.time.drivers[0].tid, 101U);
  EXPECT_EQ(run.time.host[cuda_startup], 100ms);
  EXPECT_EQ(run.time.threads.size(), 2U);
}

TEST(Ledger, AWatchdogThatPollsDoesNotDriveTheGpu) {
  scripted_run app;
  app.launch(10ms), app.wait_for_device();
  app.switch_to_thread(1);
  call_kind polls;
  std::tie(polls.status, polls.event, polls.repeats) = std::tuple(status_not_ready, 9, 100);
  app.call("cudaEventQuery", 90ms, polls);
  const summary run = app.analysed();
  EXPECT_EQ(run.time.drivers.at(0).tid, 100U);
  EXPECT_GT(run.time.host[host_code], 90ms);
}

TEST(Kernels, KeepTheFirstCallApart) {
  scripted_run app;
  for (const nanos length : {900us, 10us, 30us, 20us, 40us, 50us})
    app.launch(length, scripted_run::legacy, "_Z5saxpyPfi");
  const summary run = app.analysed();
  const kernel_summary& kernel = kernel_named(run, "saxpy");
  EXPECT_EQ(kernel.count, 6U);
  EXPECT_EQ(kernel.total, 1050us);
  EXPECT_EQ(kernel.first, 900us);
  EXPECT_EQ(kernel.median, 30us);
  EXPECT_EQ(kernel.spread, 20us);
  EXPECT_EQ(kernel.launch_cost, 1920ns);  // the rest of the 3 µs call is tracing's
  EXPECT_GT(kernel.queue_delay, 900us);
}

TEST(Kernels, OverloadsKeepTheirSignatures) {
  scripted_run app;
  app.launch(1ms, scripted_run::legacy, "_Z4fillPf");
  app.launch(2ms, scripted_run::legacy, "_Z4fillPi");
  const summary run = app.analysed();
  EXPECT_EQ(kernel_named(run, "fill(int*)").total, 2ms);
}

TEST(Kernels, TracingLengthensOnlyGridsOfManyShortBlocks) {
  const auto added = [](u32 blocks, u32 threads, nanos duration) {
    op_kind kind;
    std::tie(kind.grid_x, kind.grid_y, kind.grid_z, kind.block_x, kind.block_y, kind.block_z) =
        std::tuple(blocks, 1, 1, threads, 1, 1);
    return tracing_costs{}.most_added_to(kind, duration);
  };
  EXPECT_EQ(added(1'048'576, 256, 860us), 86us);
  EXPECT_EQ(added(524'288, 32, 316us), 0ns);
  EXPECT_EQ(added(4096, 256, 3460ns), 0ns);
  EXPECT_EQ(added(65'536, 256, 10ms), 0ns);
}

TEST(Notices, ALaunchWithoutItsRecordMakesTheGpusSideUnknown) {
  scripted_run app;
  app.call("cudaLaunchKernel", 3us);
  app.call("cudaDeviceSynchronize", 10ms);
  const summary run = app.analysed();
  EXPECT_FALSE(run.complete);
  EXPECT_TRUE(has_notice(run, "lost-records"));
  EXPECT_NEAR(ms(run.time.gpu.unknown), 10, 0.1);
  EXPECT_NEAR(ms(run.time.host[kernel_wait]), 10, 0.1);
}

TEST(Notices, ACapturedLaunchIsNotLost) {
  scripted_run app;
  for (const char* name : {"cudaStreamBeginCapture", "cudaLaunchKernel", "cudaStreamEndCapture"})
    app.call(name, 3us);
  EXPECT_TRUE(app.analysed().complete);
}

TEST(Calls, MpiInsideATimerIsNotCalledHostWork) {
  scripted_run run;
  const double began = run.read_clock(10);
  run.rows.threads[0].spans.push_back({{3ms, 40ms}, span_type::mpi});
  run.host_work(60ms);
  run.print(text("total: {:.6f} ms", run.read_clock(12) - began));
  const summary found = run.analysed();
  EXPECT_EQ(found.time.host[category::mpi], 40ms);
  EXPECT_TRUE(mentions(text_report(found), "It holds MPI calls 40.0 ms, host work 20.0 ms"));
}

TEST(Calls, OneThatNeverReturnedIsNotTheShortest) {
  scripted_run run;
  run.call("cudaMalloc", 9us);
  run.call("cudaMalloc", 1ns, {0, status_never_returned});
  EXPECT_EQ(run.analysed().calls.at(0).shortest, 9us);
}

TEST(Notices, ALibrarysHotLoopHidesNoTimerOfAScript) {
  for (const bool is_scripts_loop : {false, true}) {
    scripted_run app;
    process_row& info = app.recorded.processes[0].info;
    info.reads_left_out = 1;
    info.interpreter = is_scripts_loop;
    app.read_clock(5);
    app.recorded.threads[0].reads.back().function = clock_function::left_out;
    info.interpreter = true;
    app.read_clock(10), app.read_clock(20);
    const summary run = app.analysed();
    const auto said = std::ranges::find(run.notices, "reads-left-out", &notice::kind);
    ASSERT_NE(said, run.notices.end());
    EXPECT_EQ(contains(said->message, "any timer after that"), is_scripts_loop);
  }
}

}  // namespace
}  // namespace kerntime::testing
