// Each fact that makes a finding only a note, with that fact and without it.
#include "base/format.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

using script = std::function<void(scripted_run&)>;

// "wrong", or the message of the first timer's finding of that kind.
std::string judged(scripted_run& app, std::string_view kind) {
  const summary run = app.analysed();
  for (const finding& one : run.timers.at(0).findings) {
    if (one.kind == kind) return one.level == severity::wrong ? "wrong" : one.message;
  }
  return "none";
}

std::string judged(
    const script& inside, const char* words, std::string_view kind,
    const script& after = [](auto& a) { a.wait_for_device(), a.host_work(9s); }) {
  scripted_run app;
  const double start = app.read_clock(10);
  inside(app);
  app.print(text("{}: {:.6f} ms", words, app.read_clock(20) - start));
  after(app);
  return judged(app, kind);
}

// For a timer that holds no GPU work, in a program that has some later.
std::string judged_before_a_launch(const script& inside, const char* words, std::string_view kind) {
  return judged(inside, words, kind, [](auto& a) { a.launch(1ms), a.wait_for_device(); });
}

void upload(scripted_run& app, nanos length, bool async = false) {
  app.copy(length, direction::to_device, host_memory::pinned, async);
}

TEST(Allowances, ExecutionTimeMayBeTheWholeProgramsUnlessMostOfItIsStartUp) {
  const auto whole_run = [](const char* words, nanos kernel) {
    return judged(
        [&](scripted_run& app) {
          app.start_cuda(200ms), app.launch(kernel), app.wait_for_device();
        },
        words, "one-time-cost", [](auto&) {});
  };
  EXPECT_TRUE(mentions(whole_run("Execution time", 500ms), "spans the whole program"));
  EXPECT_EQ(whole_run("Execution time", 5ms), "wrong");
  for (const char* words : {"Kernel execution time", "GPU execution time", "Compute time"})
    EXPECT_EQ(whole_run(words, 500ms), "wrong") << words;
}

TEST(Allowances, AnAlgorithmOfManySmallStepsTakesThatLong) {
  const auto sorts = [](int steps, const char* words) {
    return judged(
        [&](scripted_run& app) {
          for (int i = 0; i < steps; ++i) app.launch(500ns), app.wait_for_device();
        },
        words, "too-short");
  };
  EXPECT_TRUE(mentions(sorts(55, "sorting took"), "runs at that rate too"));
  EXPECT_EQ(sorts(55, "kernel time"), "wrong");
  EXPECT_EQ(sorts(2, "sorting took"), "wrong");
}

TEST(Allowances, TheMeanOfManyStepsThatTheGpuKeptUpWith) {
  const auto mean = [](nanos kernel, int launches, const char* words) {
    scripted_run app;
    double sum = 0;
    for (int step = 0; step < 100; ++step) {
      const double start = app.read_clock(10);
      for (int i = 0; i < launches; ++i) app.launch(kernel), app.host_work(30us + step * 7ns);
      sum += app.read_clock(20) - start;
      app.wait_for_device();
    }
    app.print(text("{}: {:.7f} ms", words, sum / 100));
    return judged(app, "unwaited-work");
  };
  EXPECT_TRUE(mentions(mean(5us, 6, "average time"), "the GPU kept up"));
  EXPECT_EQ(mean(5us, 6, "average GPU time"), "wrong");
  EXPECT_EQ(mean(5us, 1, "average time"), "wrong");
  EXPECT_EQ(mean(90us, 6, "average time"), "wrong");
}

TEST(Allowances, AStepThatWaitsForTheLastOnesWork) {
  const auto steps = [](bool waits_inside) {
    scripted_run app;
    for (int i = 0; i < 6; ++i) {
      if (!waits_inside) app.wait_for_device();
      const double start = app.read_clock(10);
      if (waits_inside) app.wait_for_device();
      app.launch(5ms);
      app.print(text("step: {:.6f} ms", app.read_clock(20) - start));
    }
    app.wait_for_device();
    return judged(app, "unwaited-work");
  };
  EXPECT_TRUE(mentions(steps(true), "each step waits for about as much work as it leaves"));
  EXPECT_EQ(steps(false), "wrong");
}

TEST(Allowances, ACopyThatIsLeftBehindByAKernelsTimer) {
  const script work = [](auto& a) { a.launch(5ms), a.wait_for_device(), upload(a, 3ms, true); };
  EXPECT_TRUE(mentions(judged(work, "kernel time", "unwaited-work"), "not about that copy"));
  EXPECT_EQ(judged(work, "total time", "unwaited-work"), "wrong");
}

TEST(Allowances, WorkOfAnotherThreadThatGoesOn) {
  const script work = [](auto& a) { a.switch_to_thread(1), a.launch(5ms), a.switch_to_thread(0); };
  EXPECT_TRUE(mentions(judged(work, "elapsed", "unwaited-work"), "another thread submitted"));
  EXPECT_EQ(judged(work, "GPU time", "unwaited-work"), "wrong");
}

TEST(Allowances, ACallThatMayHaveOrderedTheStreams) {
  const auto events = [](const char* between) {
    scripted_run app;
    app.record_event(1), app.launch(5ms, scripted_run::non_blocking), app.call(between, 1us);
    app.record_event(2), app.wait_for_event(2);
    app.print(text("kernel time: {:.6f} ms", app.elapsed_ms(1, 2)));
    return judged(app, "wrong-stream");
  };
  EXPECT_TRUE(mentions(events("cuStreamWaitValue32"), "may have ordered the streams unseen"));
  EXPECT_EQ(events("cudaEventCreate"), "wrong");
}

TEST(Allowances, ATotalWithAFirstLaunch) {
  const script work = [](auto& a) {
    a.call("cuLibraryLoadData", 40ms), a.launch(60ms), a.wait_for_device();
  };
  EXPECT_TRUE(mentions(judged(work, "total time", "one-time-cost"), "this is a total"));
  EXPECT_EQ(judged(work, "total GPU time", "one-time-cost"), "wrong");
}

TEST(Allowances, StartUpInATimerThatClaimsNoWork) {
  const script work = [](auto& a) { a.host_work(300ms), a.start_cuda(200ms); };
  const auto before_a_launch = [&](const char* words) {
    return judged_before_a_launch(work, words, "one-time-cost");
  };
  EXPECT_TRUE(mentions(before_a_launch("reading the input"), "it is not about the GPU"));
  EXPECT_EQ(before_a_launch("allocation"), "wrong");
}

TEST(Allowances, LoadingThatTracingCouldExplain) {
  const auto loading = [](nanos kernel, nanos allocating = 1us) {
    return judged(
        [=](auto& a) {
          a.call("cuLibraryLoadData", 400us), a.call("cudaMalloc", allocating), a.launch(kernel),
              a.wait_for_device();
        },
        "kernel time", "one-time-cost");
  };
  EXPECT_TRUE(mentions(loading(700us), "cannot tell whether it matters untraced"));
  EXPECT_EQ(loading(100us), "wrong");
  EXPECT_EQ(loading(100us, 600us), "wrong");
}

TEST(Allowances, TheFirstOfSeveralUnprintedReadings) {
  const auto of = [](int laps) {
    scripted_run app;
    app.host_work(9s);
    for (int i = 0; i < laps; ++i) {
      app.read_clock(10);
      if (i == 0) app.start_cuda(100ms);
      app.launch(5ms), app.wait_for_device(), app.read_clock(20);
    }
    return judged(app, "one-time-cost");
  };
  EXPECT_EQ(of(2), "wrong");
  EXPECT_TRUE(mentions(of(3), "cannot tell whether that one is used"));
}

TEST(Allowances, AnUnprintedReadingOfAHelperThatIsCalledAgain) {
  const auto followed_by = [](const char* kernel) {
    scripted_run app;
    app.host_work(9s);
    app.called_from = 50;
    app.read_clock(10), app.start_cuda(100ms), app.launch(5ms), app.wait_for_device(),
        app.read_clock(20);
    app.called_from = 51;
    app.read_clock(10), app.launch(5ms, scripted_run::legacy, kernel), app.wait_for_device(),
        app.read_clock(20);
    return judged(app, "one-time-cost");
  };
  EXPECT_TRUE(mentions(followed_by("kernel"), "timed again later"));
  EXPECT_EQ(followed_by("another"), "wrong");
}

TEST(Allowances, EventsAroundAProgramWithItsAllocationsAndCopies) {
  const auto events_around = [](bool allocates) {
    scripted_run app;
    app.start_cuda(200ms), app.at(10).record_event(1);
    if (allocates) app.at(11).call("cudaMalloc", 1ms);
    app.at(12).call("cuLibraryLoadData", 15ms), upload(app, 5ms), app.launch(25ms);
    app.at(20).record_event(2), app.wait_for_event(2);
    app.print(text("{:.6f} ms", app.elapsed_ms(1, 2)));
    return judged(app, "one-time-cost");
  };
  EXPECT_TRUE(mentions(events_around(true), "spans the whole program"));
  EXPECT_EQ(events_around(false), "wrong");
}

TEST(Allowances, ALoopsRateOfLaunchingUnlessItsHelperComparesKernels) {
  const auto followed_by = [](const char* other) {
    scripted_run app;
    for (const char* kernel : {"kernel", other}) {
      app.called_from += 50;
      app.at(10).record_event(1);
      for (int i = 0; i < 100; ++i) app.at(11).launch(200ns, scripted_run::legacy, kernel);
      app.host_work(app.called_from * 13ns);
      app.at(12).record_event(2), app.wait_for_event(2);
      app.print(text("{}: {:.6f} ms", app.called_from == 50 ? "one" : "two", app.elapsed_ms(1, 2)));
    }
    return judged(app, "too-short");
  };
  EXPECT_TRUE(mentions(followed_by("kernel"), "runs at that rate too"));
  EXPECT_EQ(followed_by("another"), "wrong");
}

TEST(Allowances, MigrationWithNoKernel) {
  const script work = [](scripted_run& app) {
    app.host_work(10ms);
    app.rows.migrations[0] = {{{2ms, 0ns}, migration_type::cpu_fault, 1},
                              {{2500us, 6ms}, migration_type::to_host, 1 << 20}};
  };
  const auto faulting = [&](const char* words) {
    return judged_before_a_launch(work, words, "page-migration");
  };
  EXPECT_TRUE(mentions(faulting("checking"), "it holds no kernel"));
  EXPECT_EQ(faulting("CPU version"), "wrong");
  EXPECT_TRUE(mentions(faulting("CPU version on unified memory"), "its label allows for that"));
}

TEST(Allowances, CpuTimeThatIsMeantOrWasTakenAway) {
  const auto cpu_timer = [](const char* words, u32 sleeps) {
    scripted_run app;
    app.read_clock(10), app.host_work(90ms), app.read_clock(20);
    auto& reads = app.recorded.threads[0].reads;
    for (read_row& read : reads)
      std::tie(read.function, read.clock, read.sleeps) =
          std::tuple(clock_function::clock, CLOCK_PROCESS_CPUTIME_ID, 1);
    reads[1].value = reads[0].value + 31337us;
    reads[1].sleeps += sleeps;
    app.print(text("{}: 31.337 ms", words));
    return judged(app, "cpu-clock");
  };
  EXPECT_TRUE(mentions(cpu_timer("CPU time used", 1), "meant to give CPU time"));
  EXPECT_TRUE(mentions(cpu_timer("elapsed", 0), "other processes took that time"));
  EXPECT_EQ(cpu_timer("elapsed", 1), "wrong");
}

TEST(Allowances, ATickOfCpuTimeMayBeTheRecorders) {
  const auto charged = [](nanos more) {
    scripted_run app;
    app.read_clock(10), app.launch(30ms), app.wait_for_device(), app.read_clock(20);
    auto& reads = app.recorded.threads[0].reads;
    for (read_row& read : reads)
      std::tie(read.function, read.clock) =
          std::tuple(clock_function::clock, CLOCK_PROCESS_CPUTIME_ID);
    reads[1].value = reads[0].value + 30'123us + more;
    app.print(text("GPU: {:.3f} ms", ms(30'123us + more)));
    return judged(app, "cpu-clock");
  };
  EXPECT_TRUE(mentions(charged(10ms), "kerntime's own thread"));
  EXPECT_EQ(charged(20ms), "wrong");
}

TEST(Allowances, RoundTripsAndCopiesBesideShortKernels) {
  const script trips = [](auto& a) {
    for (int i = 0; i < 20; ++i) a.launch(500ns), a.wait_for_device();
  };
  EXPECT_TRUE(mentions(judged(trips, "ping", "too-short"), "meant to time round trips"));
  EXPECT_TRUE(mentions(judged(trips, "GPU", "too-short"), "runs at that rate too"));
  EXPECT_EQ(judged(trips, "kernel", "too-short"), "wrong");
  const auto once = [](bool copies) {
    return judged(
        [=](auto& a) {
          if (copies) upload(a, 500ns, true);
          a.launch(500ns, scripted_run::legacy, "kernel", 40us), a.wait_for_device();
        },
        "GPU", "too-short");
  };
  EXPECT_TRUE(mentions(once(true), "it holds copies too"));
  EXPECT_EQ(once(false), "wrong");
}

}  // namespace
}  // namespace kerntime::testing
