// Readings that are broken, too short or unsteady.
#include "base/format.hpp"
#include "support/timed_program.hpp"

namespace kerntime::testing::steps {
namespace {

constexpr const char *cpu_clock = "cpu-clock", *too_short = "too-short", *unstable = "unstable";

// A second timer, on the wall clock, around the same stretch.
timed beside_wall_timer(const char* words, const list& inside, nanos lead = 0ns, nanos lag = 0ns) {
  const auto start = std::make_shared<double>();
  return timed(words, inside)
      .before({[=](scripted_run& app) { *start = app.read_clock(5); }, host(lead)})
      .after({host(lag), [=](scripted_run& app) {
                app.print(text("wall: {:.6f} ms", app.read_clock(25) - *start));
              }});
}

TEST(CpuClock, MisleadsOnlyIfItIsFarOffAndByMoreThanALittle) {
  EXPECT_EQ(timed("elapsed", {host(91'234us)}).by_cpu_time(3).level(cpu_clock), "wrong");
  EXPECT_TRUE(mentions(timed("elapsed", {host(91'234us)}).by_cpu_time(1.1).message(cpu_clock),
                       "were close"));
  EXPECT_EQ(timed("elapsed", {host(71'234ns)}).by_cpu_time(3).level(cpu_clock), "note");
}

TEST(CpuClock, AClockThatIsNamedForCpuTimeIsMeantUnlessTheLabelSaysOtherwise) {
  const auto level = [](const char* words) {
    return timed(words, {host(91'234us)})
        .by_cpu_time(3, clock_function::clock_gettime)
        .level(cpu_clock);
  };
  EXPECT_EQ(level("time"), "note");
  for (const char* words : {"elapsed", "GPU time"}) EXPECT_EQ(level(words), "wrong") << words;
}

TEST(CpuClock, AWallTimerAroundTheSameStretchShowsThatItIsMeant) {
  const auto level = [](const char* words, nanos lead = 0ns, nanos lag = 0ns) {
    return beside_wall_timer(words, {host(91'234us)}, lead, lag).by_cpu_time(3).level(cpu_clock);
  };
  for (const char* words : {"time", "CPU elapsed"}) EXPECT_EQ(level(words), "note") << words;
  for (const char* words : {"elapsed", "GPU time"}) EXPECT_EQ(level(words), "wrong") << words;
  EXPECT_EQ(level("time", 0ns, 50ms), "wrong");
  const step earlier = [](scripted_run& app) {
    const double start = app.read_clock(5);
    app.host_work(91'777us), app.print(text("wall: {:.6f} ms", app.read_clock(6) - start));
  };
  EXPECT_EQ(timed("time", {host(91'234us)}).before({earlier}).by_cpu_time(3).level(cpu_clock),
            "wrong");
}

TEST(CpuClock, CpuTimeBesideGpuWorkMayBeTheHostsShare) {
  const auto level = [](const char* words, const list& inside, double rate) {
    return timed(words, inside).by_cpu_time(rate).level(cpu_clock);
  };
  const list on_gpu{kernel(91'234us), sync()}, on_host{host(91'234us)};
  EXPECT_EQ(level("CPU time", on_gpu, 0.1), "note");
  EXPECT_EQ(level("time", on_gpu, 0.1), "wrong");
  EXPECT_EQ(level("CPU time", on_gpu, 3), "wrong");
  EXPECT_EQ(level("CPU time", on_host, 0.1), "wrong");
  EXPECT_EQ(level("", on_host, 0.1), "note");
  EXPECT_EQ(level("", on_gpu, 0.1), "wrong");
  EXPECT_EQ(timed("time", on_gpu).by_cpu_time(0.1).asleep(false).level(cpu_clock), "wrong");
}

TEST(CpuClock, WithoutCudaTheRecorderHasNoThreadToBlame) {
  const step untraced = [](scripted_run& app) {
    app.recorded.processes[0].info.cuda = cuda_state::unused;
  };
  auto program = timed("elapsed", {host(21'234us)}).by_cpu_time(1.4);
  EXPECT_EQ(program.level(cpu_clock), "note");
  EXPECT_EQ(program.after({untraced}).level(cpu_clock), "wrong");
}

TEST(CoarseReadings, AClockOfFewTicksIsWrongIfItIsFarOffOrHardlyMoves) {
  const auto level = [](nanos wait, nanos length, const char* words = "GPU time") {
    return timed(words, {kernel(length), sync()})
        .before({host(wait)})
        .by_coarse_clock()
        .level(too_short);
  };
  EXPECT_EQ(level(0ms, 4100us), "wrong");
  EXPECT_EQ(level(0ms, 10'500us), "wrong");
  EXPECT_EQ(level(0ms, 12'100us), "note");
  EXPECT_EQ(level(0ms, 41ms), "none");
  EXPECT_EQ(level(0ms, 4100us, ""), "note");
}

TEST(CoarseReadings, ANumberThatIsTooRoundIsWrongOnlyForTheGpusWork) {
  const auto level = [](const list& inside) {
    const auto whole_ms = [](double reading) { return text("{:.0f} ms", std::floor(reading)); };
    return timed("time", inside).printed(whole_ms).level(too_short);
  };
  EXPECT_EQ(level({kernel(1900us), sync()}), "wrong");
  EXPECT_EQ(level({host(1900us)}), "note");
  EXPECT_EQ(level({upload(1900us)}), "note");
  EXPECT_EQ(level({host(1500us), kernel(400us), sync()}), "note");
  EXPECT_EQ(level({kernel(5ms), host(1900us)}), "note");
}

TEST(CoarseReadings, DecimalsThatWereCutOffAreWrongAnywhere) {
  const auto cut = [](double reading) { return text("{:.4f} ms", std::floor(reading)); };
  EXPECT_EQ(timed("sorting took", {host(1900us)}).printed(cut).level(too_short), "wrong");
  const auto rounded = [](double reading) { return text("{:.0f} ms", reading); };
  EXPECT_FALSE(
      contains(timed("time", {host(600us)}).printed(rounded).message(too_short), "cut off"));
  EXPECT_TRUE(
      mentions(timed("time", {host(400us)}).printed(rounded).message(too_short), "cut off"));
}

TEST(ShortReadings, AnEmptyTimerGetsANoteUnlessThatIsItsPoint) {
  EXPECT_EQ(timed("time", {host(230ns)}).level(too_short), "note");
  EXPECT_EQ(timed("overhead", {host(230ns)}).level(too_short), "none");
  EXPECT_EQ(timed("", {host(230ns)}).level(too_short), "none");
}

TEST(ShortReadings, LaunchingMayBeWhatTheLabelAsksFor) {
  const step slow_launch = [](scripted_run& app) {
    app.launch(1us, scripted_run::legacy, "kernel", 40us);
  };
  for (const char* words : {"round trip", "latency", "total"})
    EXPECT_EQ(timed(words, {slow_launch, sync()}).level(too_short), "note") << words;
  EXPECT_EQ(timed("total kernel time", {slow_launch, sync()}).level(too_short), "wrong");
  EXPECT_EQ(timed("copy", {async_upload(500ns), host(20us), sync()}).level(too_short), "none");
  EXPECT_EQ(timed("kernel", {host(25us), kernel(22us), sync()}).level(too_short), "none");
}

TEST(ShortReadings, EventsThatHoldTheHostsPreparingAreNoLatency) {
  const list idle{host(80us), kernel(1us)};
  EXPECT_TRUE(mentions(timed("latency", idle).by_events().message(too_short), "The GPU is idle"));
  EXPECT_EQ(timed("latency", idle).by_events().level(too_short), "wrong");
  EXPECT_EQ(timed("round trip", idle).by_events().level(too_short), "note");
  EXPECT_EQ(timed("latency", {host(25us), kernel(1us), sync()}).level(too_short), "note");
  const step slow_launch = [](scripted_run& app) {
    app.launch(1us, scripted_run::legacy, "kernel", 40us);
  };
  EXPECT_EQ(timed("latency", {slow_launch}).by_events().level(too_short), "note");
}

TEST(ShortReadings, AnUnreadyEventOrACrashIsNamedOnce) {
  const step crash = [](scripted_run& app) {
    app.call("cudaDeviceSynchronize", 9ms, {.status = 700});
  };
  EXPECT_EQ(timed("kernel", {crash}).verdict(), "wrong: failed-launch");
  for (const u32 status : {700U, status_not_ready}) {
    scripted_run app;
    app.record_event(1), app.launch(5ms), app.record_event(2);
    app.call("cudaEventElapsedTime", 3us, {.status = status, .event = 1, .stop_event = 2});
    EXPECT_EQ(findings(app.analysed()), status == 700 ? "failed-launch" : "event-not-ready");
  }
}

step varying(step (*work)(nanos), const std::vector<nanos>& lengths) {
  return [=, turn = std::size_t{0}](scripted_run& app) mutable { work(lengths.at(turn++))(app); };
}

step awaited_kernel(nanos length) { return in_turn({kernel(length), sync()}); }

TEST(Unsteady, ItTakesThreeReadingsOfTheSameWork) {
  const step uneven = varying(awaited_kernel, {1ms, 9ms, 4ms});
  EXPECT_EQ(timed("step", {uneven}).laps(3).level(unstable), "note");
  EXPECT_EQ(timed("step", {uneven}).laps(2).level(unstable), "none");
  EXPECT_EQ(timed("step", {uneven, only_in(1, {awaited_kernel(1ms)})}).laps(3).level(unstable),
            "none");
  EXPECT_EQ(timed("step", {varying(awaited_kernel, {10ms, 11ms, 9ms})}).laps(3).level(unstable),
            "none");
}

TEST(Unsteady, NotWhereTheClockOrTheLaunchExplainsIt) {
  EXPECT_EQ(timed("step", {varying(host, {100ns, 4us, 300ns})}).laps(3).level(unstable), "none");
  EXPECT_EQ(timed("", {varying(host, {9ms, 39ms, 25ms})}).laps(3).by_coarse_clock().level(unstable),
            "none");
  EXPECT_EQ(
      timed("kernel", {varying(host, {5us, 25us, 15us}), awaited_kernel(1us)}).laps(3).verdict(),
      "wrong: too-short");
}

TEST(Unsteady, TheFirstIsBlamedOnlyIfItAloneStandsOut) {
  const auto blames_first = [](const list& inside, int laps) {
    return contains(timed("step", inside).laps(laps).message(unstable), "The first is slow");
  };
  EXPECT_TRUE(blames_first({only_in(0, {host(9ms)}), awaited_kernel(1ms)}, 30));
  EXPECT_TRUE(blames_first({only_in(0, {load(9ms)}), host(1ms)}, 30));
  EXPECT_FALSE(blames_first({only_in(0, {host(9ms)}), host(1ms)}, 30));
  EXPECT_FALSE(
      blames_first({only_in(0, {host(9ms)}), only_in(7, {host(20ms)}), awaited_kernel(1ms)}, 30));
  EXPECT_FALSE(blames_first({varying(awaited_kernel, {9ms, 6ms, 7ms, 5ms})}, 4));
}

TEST(Bandwidth, IsNotHeldAgainstATimerThatCannotShowIt) {
  const auto level = [](const list& inside) {
    const step device = [](scripted_run& app) {
      app.recorded.processes[0].devices = {{0, 0, 132, 3'352'000'000'000}};
    };
    return timed("time", inside)
        .before({device})
        .printed([](double reading) { return text("{:.6f} ms, 4280 GB/s", reading); })
        .level("faster-than-memory");
  };
  const step on_second_gpu = [](scripted_run& app) {
    app.switch_to_context(2, 1), app.launch(5ms), app.wait_for_device(),
        app.switch_to_context(1, 0);
  };
  EXPECT_EQ(level({kernel(5ms), sync()}), "note");
  EXPECT_EQ(level({load(9ms), kernel(5ms), sync()}), "none");
  EXPECT_EQ(level({kernel(5ms), host(5100us)}), "none");
  EXPECT_EQ(level({host(5ms)}), "none");
  EXPECT_EQ(level({kernel(5ms), sync(), on_second_gpu}), "none");
}

TEST(CoarseReadings, AClockOfMicrosecondsIsFineEnough) {
  EXPECT_EQ(timed("time", {host(1567ns)}).by_cpu_time(1).level(too_short), "none");
}

TEST(CoarseReadings, ACutNumberIsOneFindingThoughLaunchingIsMostOfIt) {
  const auto cut = [](double reading) { return text("{:.4f} ms", std::floor(reading)); };
  EXPECT_EQ(timed("kernel time", {host(25us), kernel(1us), sync()}).printed(cut).verdict(),
            "wrong: too-short");
  EXPECT_EQ(timed("kernel time", {host(1800us), kernel(100us), sync()}).printed(cut).verdict(),
            "wrong: too-short");
}

TEST(Units, AFigureAThousandTimesTooSmallIsNoMeanIfAGpuTimerHasTheSameFault) {
  const auto beside = [](const step& work, const char* format, double scale) {
    const step other = [=](scripted_run& app) {
      const double start = app.read_clock(30);
      work(app);
      app.print(text("other: {:.7f} {}", scale * (app.read_clock(40) - start), format));
    };
    return timed("CPU time", {host(91'234us)}).divided_by(1000).after({other}).level("wrong-unit");
  };
  const step on_gpu = in_turn({kernel(57'891us), sync()});
  EXPECT_EQ(beside(on_gpu, "ms", 1e-3), "wrong");
  EXPECT_EQ(beside(host(57'891us), "ms", 1e-3), "note");
  EXPECT_EQ(beside(on_gpu, "ms", 1), "note");
  EXPECT_EQ(beside(on_gpu, "s", 1e-3), "note");
}

TEST(Units, ADivisorThatNoKernelsBearOutGetsANote) {
  EXPECT_EQ(
      timed("time", {repeat(3, {kernel(31'234us)}), sync()}).divided_by(50).level("wrong-count"),
      "note");
  EXPECT_EQ(
      timed("time", {repeat(53, {kernel(1234us)}), sync()}).divided_by(50).level("wrong-count"),
      "none");
  EXPECT_EQ(timed("mean", {kernel(91'234us), sync()}).divided_by(50).level("wrong-count"), "note");
}

TEST(Unsteady, ItsReadingsAreSaidToBeOfRepeatsOnlyWhereTheyAre) {
  const step uneven = varying(awaited_kernel, {1234us, 9876us, 4567us});
  EXPECT_TRUE(mentions(timed("step", {uneven}).laps(3).message(unstable), "readings run from"));
  EXPECT_TRUE(mentions(timed("time", {uneven}).laps(3).divided_by(50).message(unstable),
                       "readings run from"));
}

TEST(RemovedWork, TakesAStatementBetweenTwoReadsThatFollowEachOther) {
  const auto verdict = [](const char* between, const char* words, nanos length) {
    scripted_run app;
    app.quote(11, between);
    const double start = app.read_clock(10);
    app.host_work(length);
    app.print(text("{}: {:.6f} ms", words, app.read_clock(12) - start));
    for (frame_row& frame : app.recorded.frames) frame.offset = frame.line;
    return verdict_of(app.analysed().timers.at(0));
  };
  EXPECT_EQ(verdict("sum(values);", "time", 234ns), "wrong: removed-work");
  EXPECT_EQ(verdict("", "time", 234ns), "note: too-short");
  EXPECT_EQ(verdict("nothing();", "overhead", 234ns), "no fault found");
  EXPECT_EQ(verdict("sum(values);", "time", 1'234'567ns), "no fault found");
}

}  // namespace
}  // namespace kerntime::testing::steps
