
#include <numeric>
#include <random>

#include "audit/find/script_lines.hpp"
#include "base/format.hpp"
#include "model/ordering.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

constexpr u32 legacy = scripted_run::legacy;
constexpr u32 blocking = scripted_run::blocking;
constexpr u32 lone = scripted_run::non_blocking;
constexpr u32 other_lone = scripted_run::other_non_blocking;

using script = std::function<void(scripted_run&)>;

summary timed_by_host(const script& inside, const char* words = "kernel time",
                      const script& before = {}) {
  scripted_run app;
  if (before) before(app);
  const double start = app.read_clock(10);
  inside(app);
  app.print(text("{}: {:.6f} ms", words, app.read_clock(20) - start));
  app.wait_for_device();
  return app.analysed();
}

summary timed_by_events(u32 stream, const script& inside) {
  scripted_run app;
  app.record_event(1, stream);
  inside(app);
  app.record_event(2, stream);
  app.wait_for_event(2);
  app.print(text("kernel time: {:.6f} ms", app.elapsed_ms(1, 2)));
  return app.analysed();
}

TEST(Audit, ARateClaimsTheKernelsTimeEvenIfTheyInitialise) {
  for (const auto& [rate, verdict] : {std::pair(" (90 GB/s)", "one-time-cost"), {"", ""}}) {
    scripted_run app;
    const double start = app.read_clock(10);
    app.start_cuda(100ms);
    app.launch(1ms);
    app.wait_for_device();
    app.print(text("init: {:.6f} ms{}", app.read_clock(20) - start, rate));
    EXPECT_EQ(findings(app.analysed()), verdict);
  }
}

TEST(Audit, AnEventThatWasReadyOnlyByLuckIsWrong) {
  for (const auto& [waits, verdict] : {std::pair(false, "event-not-ready"), {true, ""}}) {
    scripted_run app;
    app.record_event(1), app.launch(5ms), app.wait_for_device(), app.record_event(2);
    waits ? app.wait_for_event(2) : app.host_work(20us);
    app.print(text("kernel time: {:.6f} ms", app.elapsed_ms(1, 2)));
    EXPECT_EQ(findings(app.analysed()), verdict);
  }
}

TEST(Audit, WaitingThroughCallbacksInALoopStillShowsEarlierWork) {
  const auto steps = [](scripted_run& app) {
    for (const nanos asleep : {25100us, 5100us, 5100us})
      app.launch(5ms, lone), app.call("cuLaunchHostFunc", 3us), app.host_work(asleep);
  };
  EXPECT_EQ(findings(timed_by_host(steps, "kernel", [](auto& app) { app.launch(20ms, lone); })),
            "earlier-work");
}

TEST(Audit, ComputingIsNotCopying) {
  const auto verdict = [](nanos copying, const char* words) {
    return findings(timed_by_host(
        [&](scripted_run& app) {
          app.copy(copying, direction::to_device, host_memory::pinned);
          app.launch(1ms), app.wait_for_device();
        },
        words));
  };
  EXPECT_EQ(verdict(9ms, "GPU calculation time"), "includes-transfers");
  EXPECT_EQ(verdict(2ms, "GPU calculation time"), "");
  EXPECT_EQ(verdict(9ms, "GPU execution time"), "");
  EXPECT_EQ(verdict(9ms, "total computation time"), "");
}

TEST(Audit, AllocatingIsNotCopying) {
  const auto verdict = [](nanos allocating) {
    const auto upload = [&](scripted_run& app) {
      app.call("cudaMalloc", allocating), app.copy(1ms, direction::to_device, host_memory::pinned);
    };
    return verdict_of(timed_by_host(upload, "upload").timers.at(0));
  };
  EXPECT_EQ(verdict(9ms), "wrong: includes-host-work");
  EXPECT_EQ(verdict(2ms), "note: includes-host-work");
}

TEST(Audit, ATimerThatHoldsOnlyItsReadsGetsANote) {
  EXPECT_TRUE(mentions(text_report(timed_by_host([](auto& a) { a.host_work(230ns); }, "CPU time")),
                       "little or nothing"));
  EXPECT_TRUE(timed_by_host([](auto& a) { a.host_work(5'230ns); }, "CPU time")
                  .timers.at(0)
                  .findings.empty());
}

TEST(Audit, ACrashedKernelIsNotCalledShort) {
  const summary run = timed_by_host([](scripted_run& app) {
    app.launch(1us), app.call("cudaDeviceSynchronize", 900ms, {.status = 700});
  });
  EXPECT_EQ(findings(run), "failed-launch");
}

TEST(Audit, AGpuTimeThatHoldsOnlyHostCode) {
  const auto verdict = [](const char* words, u32 sleeps) {
    scripted_run app;
    const double start = app.read_clock(10);
    app.host_work(35'498'190ns);
    app.print(text("{} {:.6f} ms", words, app.read_clock(20) - start));
    app.recorded.threads[0].reads[0].sleeps = 1;
    app.recorded.threads[0].reads[1].sleeps = 1 + sleeps;
    app.launch(1ms), app.wait_for_device();
    return findings(app.analysed());
  };
  EXPECT_EQ(verdict("GPU time:", 0), "includes-host-work");
  EXPECT_EQ(verdict("GPU: 0.5 GFLOPS; time =", 0), "includes-host-work");
  EXPECT_EQ(verdict("GPU time:", 1), "");
  for (const char* words : {"checking the GPU's result:", "GPU: 3.5 GFLOPS, ref:", "no GPU:"})
    EXPECT_EQ(verdict(words, 0), "") << words;
}

TEST(Audit, AThreadThatComputesBesideTheGpusHasNoneOfItsWork) {
  const auto kernels_in = [](const char* words) {
    scripted_run app;
    const double start = app.read_clock(10);
    app.switch_to_thread(1), app.launch(5ms), app.wait_for_device(), app.switch_to_thread(0);
    const double took = app.read_clock(20) - start;
    app.print(text("{}: {:.6f} ms", words, took));
    whole_run run = app.finish();
    run.recorded.threads[1].info.end = run.recorded.threads[0].reads[1].start - 1ns;
    return summary_of(run).timers.at(0).kernel_time;
  };
  EXPECT_EQ(kernels_in("CPU active time"), 0ms);
  EXPECT_EQ(kernels_in("all workers"), 5ms);
}

TEST(Audit, EventsMeanOfLaunchesIsTakenForAKernelsTime) {
  const auto verdict = [](int divisor) {
    scripted_run app;
    app.record_event(1);
    for (int i = 0; i < 100; ++i) app.launch(500ns), app.host_work(9us);
    app.record_event(2), app.wait_for_event(2);
    app.print(text("add: {:.7f} ms", app.elapsed_ms(1, 2) / divisor));
    return verdict_of(app.analysed().timers.at(0));
  };
  EXPECT_EQ(verdict(100), "wrong: too-short");
  EXPECT_EQ(verdict(1), "note: too-short");
}

TEST(Audit, AThreadThatSpinsInItsWaitHasTheWorkThatItWaitsFor) {
  scripted_run app;
  const double start = app.read_clock(10);
  app.switch_to_thread(1), app.launch(5ms), app.switch_to_thread(0), app.wait_for_device();
  app.print(text("GPU time: {:.6f} ms", app.read_clock(20) - start));
  for (read_row& read : app.recorded.threads[0].reads) read.sleeps = 1;
  EXPECT_EQ(app.analysed().timers.at(0).kernel_time, 5ms);
}

TEST(Audit, XlasOwnMarkShowsCompiling) {
  for (const auto& [name, verdict] :
       {std::pair("TSL:XlaCompile:#module=f#", "one-time-cost"), {"other", "includes-host-work"}}) {
    const auto compiles = [range = name](scripted_run& app) {
      app.range(range, [&] { app.host_work(900ms); }), app.launch(40ms), app.wait_for_device();
    };
    EXPECT_EQ(findings(timed_by_host(compiles, "matmul on gpu took")), verdict);
  }
}

TEST(Audit, ACopysTotalIsNoExcuseForEarlierWork) {
  const auto copies = [](auto& app) { app.copy(5ms, direction::to_host, host_memory::pinned); };
  const auto launches = [](auto& app) { app.launch(20ms); };
  EXPECT_EQ(findings(timed_by_host(copies, "total copy time", launches)), "earlier-work");
  EXPECT_EQ(findings(timed_by_host(copies, "total time", launches)), "");
}

// Prints a line for each of `count` waited launches, the first of which starts CUDA.
summary with_a_slow_first(int count, const std::function<std::string(int)>& label,
                          bool has_mean = false) {
  scripted_run app;
  double sum = 0;
  for (int i = 0; i < count; ++i) {
    const double start = app.read_clock(10);
    if (i == 0) app.start_cuda(100ms);
    app.launch(5ms + i * 3011ns), app.wait_for_device();
    const double took = app.read_clock(20) - start;
    app.print(text("{}: {:.6f} ms", label(i), took));
    sum += took;
  }
  if (has_mean) app.print(text("mean: {:.6f} ms", sum / count));
  return app.analysed();
}

TEST(Audit, ASlowFirstLineIsWrongUnlessItShowsThatItIsTheFirst) {
  const auto alike = [](int) { return std::string("matmul"); };
  const auto numbered = [](int i) { return text("matmul, run {}", i + 1); };
  const summary few = with_a_slow_first(3, alike);
  EXPECT_EQ(findings(few), "one-time-cost");
  EXPECT_TRUE(contains(few.timers.at(0).findings.at(0).message,
                       "first of its 3 printed lines includes 100 ms"));
  EXPECT_TRUE(contains(few.timers.at(0).findings.at(0).message, "would give 5.0"));
  EXPECT_EQ(findings(with_a_slow_first(3, numbered)), "");
  EXPECT_EQ(findings(with_a_slow_first(30, alike)), "");
  EXPECT_EQ(findings(with_a_slow_first(5, numbered, true)), "one-time-cost");
}

TEST(Audit, ATotalThatStartsCudaIsTheWholeProgramsWhateverFollowsItsBracket) {
  for (const auto& [form, verdict] : {std::pair("({} ms total) (GPU)", ""),
                                      {"({} ms) GPU total", "one-time-cost,unwaited-work"}}) {
    scripted_run app;
    app.host_work(3s);
    const double start = app.read_clock(10);
    app.start_cuda(400ms), app.launch(20ms);
    std::string line = form;
    app.print(line.replace(line.find("{}"), 2, text("{:.6f}", app.read_clock(20) - start)));
    app.wait_for_device();
    EXPECT_EQ(findings(app.analysed()), verdict);
  }
}

TEST(Audit, ASlowLaunchJustAfterItsKernelWasLookedUpIsAFirstLaunch) {
  for (const auto& [before, verdict] :
       {std::pair("cuLibraryGetKernel", "one-time-cost"), {"cudaEventCreate", "too-short"}}) {
    const auto launches = [name = before](scripted_run& app) {
      app.call(name, 1us), app.launch(50us, legacy, "scale", 8ms), app.wait_for_device();
    };
    EXPECT_EQ(findings(timed_by_host(launches)), verdict);
  }
}

TEST(Audit, AnUnprintedFirstPassOfWorkThatIsTimedAgainIsAWarmUp) {
  for (const auto& [again, verdict] : {std::pair("kernel", ""), {"other", "one-time-cost"}}) {
    scripted_run app;
    app.host_work(3s), app.read_clock(10);
    app.start_cuda(100ms), app.launch(5ms), app.wait_for_device();
    app.read_clock(12);
    const double start = app.read_clock(20);
    app.launch(5ms, legacy, again), app.wait_for_device();
    app.print(text("time: {:.6f} ms", app.read_clock(22) - start));
    EXPECT_EQ(findings(app.analysed()), verdict);
  }
}

TEST(Audit, AnotherLaunchOfJustTheSameLengthIsNoExcuse) {
  scripted_run app;
  for (const u32 line : {10U, 20U}) {
    const double start = app.read_clock(line);
    app.launch(5ms);
    if (line == 10) app.wait_for_device();
    app.print(text("{}: {:.6f} ms", line == 10 ? "A" : "B", app.read_clock(line + 2) - start));
  }
  app.wait_for_device();
  EXPECT_EQ(findings(app.analysed()), "unwaited-work");
}

TEST(Audit, ATimerAroundAllOfAScriptButItsImportsIsTheWholePrograms) {
  for (const auto& [work, verdict] : {std::pair(2000ms, ""), {10ms, "one-time-cost"}}) {
    scripted_run app;
    app.recorded.processes.at(0).info.interpreter = true;
    app.host_work(5s);
    const double start = app.read_clock(10);
    app.start_cuda(1s), app.launch(work), app.wait_for_device();
    app.print(text("Time: {:.6f} ms", app.read_clock(20) - start));
    EXPECT_EQ(findings(app.analysed()), verdict);
  }
}

TEST(Audit, WhatFollowsATimerAroundNearlyAllTheWorkDoesNotMatter) {
  for (const auto& [later, verdict] : {std::pair(2, ""), {50, "one-time-cost"}}) {
    scripted_run app;
    const double start = app.read_clock(10);
    app.start_cuda(400ms);
    for (int i = 0; i < 100; ++i) app.launch(10ms);
    app.wait_for_device();
    app.print(text("Elapsed time: {:.6f} ms", app.read_clock(20) - start));
    for (int i = 0; i < later; ++i) app.launch(10ms);
    app.wait_for_device(), app.host_work(5s);
    EXPECT_EQ(findings(app.analysed()), verdict);
  }
}

TEST(Audit, TheGpusTimeThatIsNearlyAllHostCodeIsWrong) {
  const auto verdict = [](nanos on_host, const char* words) {
    const auto work = [=](scripted_run& a) {
      a.host_work(on_host), a.launch(1ms), a.wait_for_device();
    };
    return verdict_of(timed_by_host(work, words).timers.at(0));
  };
  EXPECT_EQ(verdict(20ms, "SAXPY on the GPU took"), "wrong: includes-host-work");
  EXPECT_EQ(verdict(20ms, "total GPU time"), "note: includes-host-work");
  EXPECT_EQ(verdict(3ms, "SAXPY on the GPU took"), "note: includes-host-work");
  EXPECT_EQ(verdict(20ms, "SAXPY took"), "no fault found");
}

// Loops of 20 laps, whose very first starts CUDA. `show` is given each loop's readings in seconds.
summary with_loops(int loops, const std::function<std::string(std::vector<double>)>& show) {
  scripted_run app;
  std::minstd_rand random(1);
  for (int loop = 0; loop < loops; ++loop) {
    std::vector<double> seconds;
    for (int lap = 0; lap < 20; ++lap) {
      const double start = app.read_clock(10);
      if (loop + lap == 0) app.start_cuda(300ms);
      app.launch(nanos(2'000'000 + random() % 500'000)), app.wait_for_device();
      seconds.push_back((app.read_clock(20) - start) / 1000);
    }
    app.print(show(seconds));
  }
  return app.analysed();
}

TEST(Audit, MediansThatNothingLabelsAreMatchedTogether) {
  for (const std::size_t lower : {9U, 10U}) {
    const summary run = with_loops(3, [=](std::vector<double> seconds) {
      std::ranges::sort(seconds);
      return text("gpu: {:.3e}", (seconds[lower] + seconds[10]) / 2);
    });
    EXPECT_NE(run.timers.at(0).printed, "");
    EXPECT_EQ(findings(run), "");
  }
}

TEST(Audit, ASlowFirstReadingMayBeLeftOutOfAFigureThatMatchesNothing) {
  const summary unknown = with_loops(1, [](const auto&) { return "done"; });
  EXPECT_EQ(findings(unknown), "");
  EXPECT_TRUE(mentions(unknown.timers.at(0).findings.at(0).message, "cannot tell"));
  const summary mean = with_loops(1, [](const std::vector<double>& seconds) {
    return text("mean: {:.6f} s", std::reduce(seconds.begin(), seconds.end()) / 20);
  });
  EXPECT_EQ(findings(mean), "one-time-cost");
}

TEST(Audit, TwoSizesAreNotACountOfRepeats) {
  const auto sized = [](int i) { return text("blocks of {}", 512 << i); };
  EXPECT_EQ(findings(with_a_slow_first(2, sized)), "one-time-cost");
}

TEST(Audit, ALoopThatTheGpuKeptUpWithNeedsNoWaitUnlessItClaimsTheKernelsTime) {
  const auto launches = [](scripted_run& app) {
    for (int i = 0; i < 200; ++i) app.host_work(10us), app.launch(1us);
  };
  EXPECT_EQ(findings(timed_by_host(launches, "loop")), "");
  EXPECT_EQ(findings(timed_by_host(launches, "GPU time")), "");
  EXPECT_EQ(findings(timed_by_host(launches, "kernel time")), "unwaited-work");
}

TEST(Audit, TheRateOfLaunchingIsNoKernelsTime) {
  for (const auto& [words, verdict] : {std::pair("mean kernel time", "too-short"), {"mean", ""}}) {
    scripted_run app;
    const double start = app.read_clock(10);
    for (int i = 0; i < 200; ++i) app.launch(200ns);
    app.wait_for_device();
    app.print(text("{}: {:.8f} ms", words, (app.read_clock(20) - start) / 200));
    EXPECT_EQ(findings(app.analysed()), verdict);
  }
}

TEST(Audit, ANumberThatIsOnlyRoundedIsNotSaidToBeCut) {
  for (const auto& [line, cause] : {std::pair("kernel time: 0.00 s", "too coarse"),
                                    {"kernel time: 2 ms", "too coarse"},
                                    {"kernel time: 0.000000 s", "is cut"}}) {
    scripted_run app;
    app.read_clock(10), app.launch(1510us), app.wait_for_device(), app.read_clock(20),
        app.print(line);
    EXPECT_TRUE(mentions(app.analysed().timers.at(0).findings.at(0).message, cause));
  }
}

TEST(Audit, ADivisorThatWasNotSeenIsNamed) {
  const auto divided = [](const script& inside, double divisor) {
    scripted_run app;
    const double start = app.read_clock(10);
    inside(app);
    app.print(text("took {:.9f} ms", (app.read_clock(20) - start) / divisor));
    return app.analysed().timers.at(0);
  };
  const script sleeps = [](auto& a) { a.host_work(250'123'457ns); };
  const script launches = [](auto& a) {
    for (int i = 0; i < 10; ++i) a.launch(5'012'347ns);
    a.wait_for_device();
  };
  EXPECT_TRUE(mentions(divided(sleeps, 10).headline, "the whole reading, 250 ms, divided by 10"));
  EXPECT_EQ(verdict_of(divided(launches, 10)), "no fault found");
  EXPECT_EQ(verdict_of(divided(launches, 100)), "note: wrong-count");
  EXPECT_TRUE(mentions(divided(launches, 100).headline, "The 10 kernels took 50.1 ms"));
}

TEST(Audit, AFindingCountsKernelsAsTheHeadlineDoes) {
  scripted_run app;
  const double start = app.read_clock(10);
  for (int i = 0; i < 60; ++i)
    app.launch(1ms), app.copy(2us, direction::to_device, host_memory::pinned, true);
  app.print(text("mean: {:.9f} ms", (app.read_clock(20) - start) / 20));
  app.wait_for_device();
  const timer unwaited = app.analysed().timers.at(0);
  EXPECT_TRUE(mentions(unwaited.headline, "The 3 kernels"));
  EXPECT_TRUE(mentions(unwaited.findings.at(0).message, "and 2 more"));
}

TEST(Audit, DatesAreATimerIfTheyAreSubtractedOrNamedAsOne) {
  EXPECT_TRUE(are_dates_of_a_timer("t = datetime.now()", "d = dt.datetime.utcnow() - t"));
  EXPECT_TRUE(are_dates_of_a_timer("start = datetime.now()", "end = datetime.now().timestamp()"));
  EXPECT_FALSE(are_dates_of_a_timer("now = datetime.now()", "now = datetime.now()"));
  EXPECT_FALSE(are_dates_of_a_timer("today = datetime.now()", "d = datetime.now() - timedelta(7)"));
}

TEST(Audit, AMeanWithNoUnitTakesTheFewerRepeats) {
  scripted_run app;
  const double start = app.read_clock(10);
  app.host_work(70'941'237ns);
  app.print(text("average time per step {:.9f}", (app.read_clock(20) - start) / 1000 / 100));
  EXPECT_NEAR(as_double(app.analysed().timers.at(0).shown_reading), 709'412, 100);
}

TEST(Audit, ShortNumbersInAWrongUnitAreMatchedInTurn) {
  scripted_run app;
  for (const int length : {490, 169, 177, 145, 112, 197, 151, 136}) {
    std::array<double, 2> took{};
    for (const u32 i : {0U, 1U}) {
      const double start = app.read_clock(10 + 10 * i);
      app.launch((length + 2200 * static_cast<int>(i)) * 1us), app.wait_for_device();
      took[i] = app.read_clock(15 + 10 * i) - start;
    }
    app.print(text("[A] time: {} [ns]", static_cast<int>(1000 * took[0])));
    app.print(text("[B] time: {} [ns]", static_cast<int>(1000 * took[1])));
  }
  const summary run = app.analysed();
  ASSERT_EQ(run.timers.size(), 2U);
  for (const auto& timer : run.timers) EXPECT_EQ(timer.findings.at(0).kind, "wrong-unit");
}

TEST(Audit, AListOfReadingsOnOneLineIsOneTimer) {
  scripted_run app;
  std::string list;
  for (const int length : {7741, 7479, 7682, 7955}) {
    app.record_event(1), app.launch(length * 1us), app.record_event(2), app.wait_for_event(2);
    list += text("{:.9f}, ", app.elapsed_ms(1, 2));
  }
  app.print(list);
  EXPECT_EQ(app.analysed().timers.size(), 1U);
}

TEST(Audit, StartingCudaIsNoPartOfANamedOperationEvenWithoutGpuWork) {
  for (const auto& [words, verdict] : {std::pair("staging", "one-time-cost"), {"set-up", ""}}) {
    const auto starts = [](scripted_run& app) { app.start_cuda(100ms), app.host_work(1ms); };
    EXPECT_EQ(findings(timed_by_host(starts, words, [](auto& app) { app.host_work(1s); })),
              verdict);
  }
}

TEST(Audit, ABackwardPassCountsForATimerAndARangeEvenIfItWaits) {
  scripted_run app;
  app.recorded.processes[0].info.interpreter = true;
  const double start = app.read_clock(10);
  app.range("backward", [&] {
    app.start_cuda(1ms);
    app.at(11).launch(10us);
    app.switch_to_thread(1);
    app.at(0).wait_for_stream(legacy);
    app.start_cuda(50ms);
    app.launch(20ms);
    app.switch_to_thread(0);
  });
  app.print(text("backward: {:.6f} ms", app.read_clock(20) - start));
  app.wait_for_device();
  const summary run = app.analysed();
  EXPECT_EQ(findings(run), "one-time-cost,unwaited-work") << text_report(run);
  EXPECT_EQ(run.ranges.at(0).gpu_work, 20010us);
}

TEST(Audit, ALastResetDoesNotKeepATimerFromSpanningTheProgram) {
  scripted_run app;
  const double start = app.read_clock(10);
  app.start_cuda(200ms);
  app.launch(10ms);
  app.wait_for_device();
  app.print(text("{:.6f} ms", app.read_clock(20) - start));
  app.call("cudaDeviceReset", 120ms);
  const summary run = app.analysed();
  EXPECT_EQ(std::tuple(findings(run), findings(run, severity::note)),
            std::tuple("", "one-time-cost"));
}

TEST(Audit, AMisspeltUnitIsStillRead) {
  scripted_run app;
  const double start = app.read_clock(10);
  app.launch(20ms);
  app.wait_for_device();
  app.print(text("kernel time: {:.3f} millseconds", 1000 * (app.read_clock(20) - start)));
  EXPECT_EQ(findings(app.analysed()), "wrong-unit");
}

TEST(Ordering, NeverCallsWorkWaitedForBeforeItEnded) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    const whole_run made = random_run(seed, 300);
    const stored_run stored = open_bytes(file_of(made));
    const slice_cursor slices(stored);
    const run_index run(slices);
    std::size_t waited = 0;
    for (const thread_rows& thread : made.rows.threads) {
      for (const op_row& op : thread.ops) {
        const nanos returned = run.order_of(0).wait_for(run.position_of(thread, op)).returned;
        ASSERT_GE(returned + 3us, op.end()) << seed;
        waited += returned < never ? 1 : 0;
      }
    }
    ASSERT_GT(waited, 20U);
  }
}

TEST(Ordering, EachWayOfWaitingCoversWhatCudaSaysItDoes) {
  const std::vector<std::pair<script, bool>> ways{
      {[](auto& a) { a.launch(5ms, lone), a.wait_for_stream(lone); }, true},
      {[](auto& a) { a.launch(5ms, lone), a.wait_for_stream(other_lone); }, false},
      {[](auto& a) { a.launch(5ms, blocking), a.wait_for_stream(legacy); }, true},
      {[](auto& a) { a.launch(5ms, lone), a.wait_for_stream(legacy); }, false},
      {[](auto& a) {
         a.launch(5ms, blocking), a.copy(2us, direction::to_host, host_memory::pageable);
       },
       true},
      {[](auto& a) { a.launch(5ms, lone), a.copy(2us, direction::to_host, host_memory::pageable); },
       false},
      {[](auto& a) { a.launch(5ms), a.copy(2us, direction::on_device, host_memory::none); }, false},
      {[](auto& a) { a.launch(5ms), a.copy(2us, direction::to_host, host_memory::pinned, true); },
       false},
      {[](auto& a) { a.launch(5ms), a.record_event(1), a.wait_for_event(1); }, true},
      {[](auto& a) { a.record_event(1), a.launch(5ms), a.wait_for_event(1); }, false},
      {[](auto& a) {
         a.launch(5ms, lone), a.record_event(1, lone), a.follow_event(other_lone, 1),
             a.wait_for_stream(other_lone);
       },
       true},
      {[](auto& a) {
         a.launch(5ms), a.switch_to_thread(1), a.wait_for_device(), a.switch_to_thread(0);
       },
       true},
      {[](auto& a) { a.launch(5ms), a.call("cudaFree", 5100us); }, true},
      {[](auto& a) { a.launch(5ms), a.call("cudaFree", 2us); }, false}};
  for (std::size_t i = 0; i < ways.size(); ++i) {
    EXPECT_EQ(findings(timed_by_host(ways[i].first)), ways[i].second ? "" : "unwaited-work")
        << "way " << i;
  }
}

constexpr u32 elsewhere = 30;  // a stream of context 2

script in_second_context(u32 gpu, const script& then) {
  return [=](scripted_run& a) {
    a.launch(1us), a.switch_to_context(2, gpu), a.launch(5ms, elsewhere);
    a.record_event(1, elsewhere), a.switch_to_context(1, 0);
    then(a);
  };
}

TEST(Ordering, AWaitForTheDeviceReachesOtherContextsOnlyAsCudaSays) {
  const auto verdict = [](u32 gpu, const script& wait) {
    return findings(timed_by_host(in_second_context(gpu, wait)));
  };
  // A green context, an event from another GPU, and a context that the call names.
  EXPECT_EQ(verdict(0, [](auto& a) { a.wait_for_device(); }), "");
  EXPECT_EQ(verdict(1, [](auto& a) { a.follow_event(lone, 1), a.wait_for_device(); }), "");
  EXPECT_EQ(verdict(1, [](auto& a) { a.call("cuCtxSynchronize", 5010us); }), "");
  EXPECT_EQ(verdict(0, [](auto& a) { a.call("cudaDeviceSynchronize", 9us); }), "unwaited-work");
  EXPECT_EQ(verdict(1, [](auto& a) { a.call("cuCtxSynchronize", 9us); }), "unwaited-work");
}

TEST(Ordering, NewerNamesOfWaitsAndCapturesAreKnown) {
  EXPECT_EQ(findings(timed_by_host(
                [](auto& a) { a.launch(30us), a.call("cudaExecutionCtxSynchronize", 32us); })),
            "");
  EXPECT_EQ(role_of("cudaStreamBeginRecaptureToGraph"), call_role::begin_capture);
}

TEST(Verdicts, WithTwoGpusTheFixIsToWaitForEach) {
  const summary run =
      timed_by_host(in_second_context(1, [](auto& a) { a.call("cudaDeviceSynchronize", 9us); }));
  const std::string& message = run.timers.at(0).findings.at(0).message;
  EXPECT_TRUE(mentions(message, "kernel on GPU 1"));
  EXPECT_TRUE(mentions(message, "cudaDeviceSynchronize() for each GPU"));
}

TEST(Verdicts, AWaitForACallbackCanHoldEarlierWork) {
  const auto behind = [](u32 stream, nanos asleep) {
    return timed_by_host(
        [=](auto& a) { a.launch(5ms, lone), a.call("cuLaunchHostFunc", 3us), a.host_work(asleep); },
        "kernel", [=](auto& a) { a.launch(20ms, stream); });
  };
  EXPECT_EQ(findings(behind(lone, 25100us)), "earlier-work");
  EXPECT_NEAR(ms(behind(lone, 25100us).timers.at(0).holds.earlier_work), 20, 0.1);
  EXPECT_EQ(findings(behind(other_lone, 5100us)), "");
}

TEST(Verdicts, ATimerThatHoldsMuchElseIsNotSaidToHaveSeenOnlyTheLaunch) {
  const auto report = [](const script& before) {
    const summary run =
        timed_by_host([&](auto& app) { before(app), app.launch(50ms); }, "kernel time");
    return run.timers.at(0).findings.at(0).message;
  };
  EXPECT_TRUE(mentions(report([](auto&) {}), "saw only the launch"));
  EXPECT_TRUE(mentions(report([](auto& app) { app.host_work(200ms); }), "missed 50.0 ms"));
  EXPECT_TRUE(mentions(report([](auto& app) { app.start_cuda(200ms); }), "missed 50.0 ms"));
}

TEST(Verdicts, AHostLoopsTotalIsCalledOneAndItsSpreadIsNotBlamedOnNoise) {
  scripted_run app;
  double total = 0;
  for (const nanos length : {90ms, 3ms, 2ms, 1ms, 1ms}) {
    const double start = app.read_clock(10);
    app.host_work(length);
    total += app.read_clock(20) - start;
  }
  app.print(text("total: {:.6f} ms", total));
  const timer loop = app.analysed().timers.at(0);
  EXPECT_TRUE(mentions(loop.headline, "97.0 ms in all"));
  EXPECT_TRUE(mentions(loop.findings.at(0).message, "cannot see whether the host does the same"));
}

TEST(Verdicts, ReadingsOfManyRepeatsAreNotGivenAsThePrintedMeans) {
  scripted_run app;
  for (const nanos length : {1ms, 2ms, 4ms}) {
    const double start = app.read_clock(10);
    for (int i = 0; i < 20; ++i) app.launch(length);
    app.wait_for_device();
    app.print(text("mean: {:.6f} ms", (app.read_clock(20) - start) / 20));
  }
  EXPECT_TRUE(mentions(app.analysed().timers.at(0).findings.at(0).message,
                       "3 readings, each of 20 repeats, run from 20.0 ms"));
}

TEST(Verdicts, ABandwidthPastTheMemorysPeakGetsANote) {
  const auto notes = [](const char* line, bool waits = true) {
    scripted_run app;
    app.recorded.processes[0].devices = {{0, 0, 132, 3'352'000'000'000}};
    app.read_clock(10), app.launch(5ms);
    if (waits) app.wait_for_device();
    app.read_clock(20), app.print(line);
    return findings(app.analysed(), severity::note);
  };
  for (const char* line : {"12 MB  4280 GB/s", "3.2TiB/s", "Bandwidth (GB/s): 3504.1"})
    EXPECT_EQ(notes(line), "faster-than-memory") << line;
  for (const char* line : {"4280 MB  2900 GB/s", "4280 MB/s", "GB/s for size 9000", "4280 Gb/s"})
    EXPECT_EQ(notes(line), "") << line;
  EXPECT_EQ(notes("4280 GB/s", false), "");
}

TEST(Verdicts, ABandwidthPastEveryCacheIsWrong) {
  const auto wrong = [](const char* line, const script& work) {
    scripted_run app;
    app.recorded.processes[0].devices = {{0, 0, 132, 3'352'000'000'000}};
    app.read_clock(10), work(app), app.read_clock(20), app.print(line);
    return findings(app.analysed());
  };
  const script kernel = [](auto& a) { a.launch(5ms), a.wait_for_device(); };
  const script copy = [](auto& a) { a.copy(5ms, direction::to_device, host_memory::pinned); };
  EXPECT_EQ(wrong("25000 GB/s", kernel), "");
  EXPECT_EQ(wrong("900000 GB/s", kernel), "faster-than-memory");
  EXPECT_EQ(wrong("5000 GB/s", copy), "");
  EXPECT_EQ(wrong("25000 GB/s", copy), "faster-than-memory");
}

TEST(Verdicts, AKernelThatEndedByLuckWasStillNotWaitedFor) {
  const summary run = timed_by_host([](auto& a) { a.launch(1us), a.host_work(9us); });
  EXPECT_EQ(findings(run), "unwaited-work");
  EXPECT_EQ(run.timers.at(0).missed, 1us);
}

TEST(Verdicts, AnHonestLabelMakesANote) {
  const script launch_only = [](auto& a) { a.launch(5ms); };
  const script with_startup = [](auto& a) {
    a.start_cuda(200ms), a.launch(5ms), a.wait_for_device();
  };
  EXPECT_EQ(findings(timed_by_host(launch_only, "launch overhead"), severity::note),
            "unwaited-work");
  EXPECT_EQ(findings(timed_by_host(with_startup, "GPU time")), "one-time-cost");
  for (const char* words : {"warm-up", "total", "whole program", "time"}) {
    EXPECT_EQ(findings(timed_by_host(with_startup, words), severity::note), "one-time-cost")
        << words;
  }
}

TEST(Verdicts, EarlierWorkIsSizedByTimestamps) {
  const summary run = timed_by_host([](auto& a) { a.launch(5ms), a.wait_for_device(); }, "kernel",
                                    [](auto& a) { a.launch(30ms), a.host_work(10ms); });
  EXPECT_EQ(findings(run), "earlier-work");
  EXPECT_NEAR(ms(run.timers.at(0).holds.earlier_work), 20, 0.1);
  EXPECT_EQ(run.timers.at(0).holds.kernels, 5ms);
}

TEST(Verdicts, NoneRestsOnTheRecordersOwnTime) {
  const summary run = timed_by_host([](auto& a) {
    const nanos moment = a.recorded.threads[0].reads.back().start;
    a.rows.threads[0].spans.push_back({{moment + 1us, 500us}, span_type::recorder});
    a.call("cudaSetDevice", 510us), a.launch(100us), a.wait_for_device();
  });
  EXPECT_EQ(findings(run), "");
  EXPECT_TRUE(mentions(run.timers.at(0).headline, "Untraced, the timer would read about 11"));
}

TEST(Verdicts, AnIncompleteStretchIsNotJudged) {
  const summary run =
      timed_by_host([](auto& a) { a.launch(5ms), a.call("cudaLaunchKernel", 3us); });
  EXPECT_FALSE(run.timers.at(0).judged);
  EXPECT_TRUE(run.timers.at(0).findings.empty());
}

TEST(Verdicts, WorkThatOutlastsTheProgramWasNotWaitedFor) {
  const auto timer_of = [](const script& then) {
    scripted_run app;
    const double start = app.read_clock(10);
    app.launch(5ms, legacy, "quick"), app.launch(0ms);
    app.recorded.op_kinds.back().finished = false;
    app.print(text("kernel time: {:.6f} ms", app.read_clock(20) - start));
    then(app);
    return app.analysed().timers.at(0);
  };
  const timer left = timer_of([](auto&) {});
  EXPECT_EQ(verdict_of(left), "wrong: unwaited-work");
  EXPECT_TRUE(mentions(left.headline, "its length is not known, but it is over 5.00 ms"));
  // In these, the work may well have ended, and only its record be lost.
  EXPECT_FALSE(timer_of([](auto& a) { a.wait_for_device(); }).judged);
  EXPECT_FALSE(timer_of([](auto& a) { a.recorded.processes[0].info.gpu_flushed = false; }).judged);
}

TEST(Verdicts, OnlyLaterWorkMakesATimerAWarmUp) {
  const auto wrong = [](bool tuned_inside) {
    scripted_run app;
    const auto more = [&] { app.launch(45ms), app.wait_for_device(); };
    const double start = app.read_clock(10);
    app.start_cuda(900ms), app.launch(25us), app.wait_for_device();
    if (tuned_inside) app.switch_to_thread(1), more(), app.switch_to_thread(0);
    app.print(text("matmul time: {:.6f} ms", app.read_clock(20) - start));
    if (!tuned_inside) more();
    return findings(app.analysed());
  };
  EXPECT_EQ(wrong(true), "one-time-cost");
  EXPECT_EQ(wrong(false), "");
}

TEST(Verdicts, AHeadlineNeverLeavesOutTheLargerPart) {
  const summary run = timed_by_host(
      [](auto& a) { a.launch(500ms), a.copy(3ms, direction::to_host, host_memory::pinned); },
      "work and transfer");
  EXPECT_TRUE(mentions(run.timers.at(0).headline, "The kernel took 500 ms"));
}

TEST(Verdicts, CopiesAndSpreadAreNotes) {
  const summary copying = timed_by_host(
      [](auto& a) { a.launch(5ms), a.copy(5ms, direction::to_host, host_memory::pinned); },
      "GPU time");
  EXPECT_EQ(findings(copying, severity::note), "includes-transfers");

  scripted_run app;
  for (int i = 1; i <= 10; ++i) {
    const double start = app.read_clock(10);
    app.launch(1ms * i);
    app.wait_for_device();
    app.print(text("step took {:.5f} ms", app.read_clock(20) - start));
  }
  const summary run = app.analysed();
  EXPECT_EQ(run.timers.at(0).count, 10U);
  EXPECT_TRUE(mentions(run.timers.at(0).findings.at(0).message, "work itself varies"));
}

TEST(Verdicts, AKernelsTimeThatIsMostlyCopiesIsWrong) {
  const auto wrong = [](const char* words, nanos copying) {
    return findings(timed_by_host(
        [=](auto& a) { a.launch(1ms), a.copy(copying, direction::to_host, host_memory::pinned); },
        words));
  };
  EXPECT_EQ(wrong("GPU kernel time", 9ms), "includes-transfers");
  EXPECT_EQ(wrong("GPU kernel time", 500us), "");
  for (const char* words : {"GPU time", "kernel and copies", "total kernel time"})
    EXPECT_EQ(wrong(words, 9ms), "") << words;
}

TEST(Verdicts, EventsAroundAnIdleGpuGetANoteWhateverTheLabel) {
  scripted_run app;
  app.record_event(1), app.host_work(250us), app.launch(2us), app.record_event(2),
      app.wait_for_event(2);
  app.print(text("{:.9f}", app.elapsed_ms(1, 2)));
  EXPECT_EQ(verdict_of(app.analysed().timers.at(0)), "note: includes-host-work");
}

TEST(Verdicts, ATimerThatMissedOnlyATailIsToldSo) {
  const summary run = timed_by_host([](auto& a) {
    for (int i = 0; i < 100; ++i) a.launch(1ms), a.call("cudaGetDevice", 950us);
  });
  EXPECT_EQ(verdict_of(run.timers.at(0)), "note: unwaited-work");
  EXPECT_TRUE(mentions(run.timers[0].findings.at(0).message, "the timer missed 4."));
}

TEST(Verdicts, CpuTimeThatTheRecordersThreadMayHaveUsedIsNotHeldAgainstATimer) {
  const auto wrong = [](nanos passed, nanos used) {
    scripted_run app;
    app.read_clock(10), app.call("cudaFree", passed), app.read_clock(20);
    auto& reads = app.recorded.threads[0].reads;
    for (read_row& read : reads)
      std::tie(read.function, read.clock) =
          std::pair(clock_function::clock, CLOCK_PROCESS_CPUTIME_ID);
    reads[1].value = reads[0].value + used;
    app.print(text("cost {:.3f} ms", ms(used)));
    return findings(app.analysed());
  };
  EXPECT_EQ(wrong(880us, 1137us), "");
  EXPECT_EQ(wrong(880us, 3137us), "cpu-clock");
  EXPECT_EQ(wrong(88ms, 113137us), "cpu-clock");
}

TEST(Verdicts, EventsCoverWhatIsOrderedBetweenThem) {
  EXPECT_EQ(findings(timed_by_events(legacy, [](auto& a) { a.launch(5ms, blocking); })), "");
  EXPECT_EQ(findings(timed_by_events(blocking, [](auto& a) { a.launch(5ms); })), "");
  EXPECT_EQ(findings(timed_by_events(lone, [](auto& a) { a.launch(5ms); })), "wrong-stream");
  EXPECT_EQ(findings(timed_by_events(lone, [](auto& a) { a.launch(5ms), a.wait_for_device(); })),
            "");
}

TEST(Verdicts, AGridThatTracingLengthensGetsARange) {
  scripted_run app;
  const double start = app.read_clock(10);
  app.launch(860us);
  op_kind& kind = app.recorded.op_kinds[0];
  std::tie(kind.grid_x, kind.grid_y, kind.grid_z, kind.block_x, kind.block_y, kind.block_z) =
      std::tuple(1 << 20, 1, 1, 256, 1, 1);
  app.print(text("kernel {:.6f} ms", app.read_clock(20) - start));
  EXPECT_TRUE(mentions(app.analysed().timers.at(0).headline, "774 µs to 860 µs"));
}

TEST(Labels, FullIsATotalOnlyByItself) {
  for (const auto& [label, wrong] : {std::pair("Full", ""), {"Full paths", "one-time-cost"}}) {
    scripted_run app;
    const double start = app.read_clock(10);
    app.start_cuda(200ms);
    app.launch(1ms), app.wait_for_device();
    app.print(text("{}: {:.6f} ms", label, app.read_clock(20) - start));
    EXPECT_EQ(findings(app.analysed()), wrong) << label;
  }
}

TEST(UnwaitedWork, IsANoteWhereTheGpuKeepsUpWithRepeatsOfManyLaunches) {
  for (const auto& [launches, wrong] : {std::pair(1, "unwaited-work"), {20, ""}}) {
    scripted_run app;
    const double start = app.read_clock(10);
    for (int i = 0; i < 100 * launches; ++i) app.launch(1us), app.host_work(5013ns);
    app.print(text("mean: {:.7f} ms", (app.read_clock(20) - start) / 100));
    app.wait_for_device();
    EXPECT_EQ(findings(app.analysed()), wrong) << launches;
  }
}

TEST(UnpairedReads, IncludeAPairThatIsTooDoubtfulToList) {
  scripted_run app;
  app.launch(1ms), app.wait_for_device();
  for (const u32 line : {10U, 20U, 30U, 40U}) app.read_clock(line), app.host_work(1ms);
  const summary run = app.analysed();
  EXPECT_TRUE(run.timers.empty());
  EXPECT_EQ(run.unpaired_reads.size(), 4U);
}

// Real recordings, with only the label changed. The verdicts are model-labelled.
TEST(Labels, OnlyTheirSubjectSoftensAFinding) {
  std::istringstream table(read_file(source_folder() / "tests/profiler/labels.tsv"));
  table.ignore(1000, '\n');
  int rows = 0;
  for (std::string file, was, label, wrong;
       std::getline(table, file, '\t') && std::getline(table, was, '\t') &&
       std::getline(table, label, '\t') && std::getline(table, wrong);
       ++rows) {
    whole_run run =
        read_whole(open_recording(source_folder() / "tests/recordings" / (file + ".kerntime")));
    for (const line_row& line : run.recorded.processes[0].lines) {
      std::string& printed = run.recorded.strings[line.printed];
      if (printed.starts_with(was)) printed.replace(0, was.size(), label);
    }
    const summary relabelled = summary_of(run);
    EXPECT_NO_THROW(timer_printing(relabelled, label));
    EXPECT_EQ(findings(relabelled), wrong == "-" ? "" : wrong) << label;
  }
  EXPECT_GT(rows, 30);
}

}  // namespace
}  // namespace kerntime::testing
