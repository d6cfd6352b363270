// What a timer is taken to mean, from its label and from the timers around it.
#include "base/format.hpp"
#include "support/timed_program.hpp"

namespace kerntime::testing::steps {
namespace {

bool is_of_whole_program(const timed& program) {
  return contains(program.message("one-time-cost"), "spans the whole program");
}

TEST(Subjects, TheWholeProgramsTimerClaimsNoOneOperation) {
  const auto around_all = [](const char* words) {
    return timed(words, {start_cuda(200ms), upload(100ms), kernel(400ms), sync()}).after({});
  };
  EXPECT_TRUE(is_of_whole_program(around_all("CPU computing")));
  EXPECT_FALSE(is_of_whole_program(around_all("transfer")));
  const list early{start_cuda(200ms), kernel(400ms), sync()};
  EXPECT_TRUE(is_of_whole_program(timed("total", early)));
  EXPECT_FALSE(is_of_whole_program(timed("total execution", early)));
}

TEST(Subjects, EventsSpanAProgramOnlyWithAllItsWorkAndItsCopies) {
  const auto events = [](const step& copy, const list& after = {}) {
    return timed("total", {allocate(1ms), load(15ms), copy, kernel(25ms)}).by_events().after(after);
  };
  EXPECT_TRUE(is_of_whole_program(events(upload(5ms))));
  EXPECT_FALSE(is_of_whole_program(events(upload(5ms)).in_script()));
  EXPECT_FALSE(is_of_whole_program(events(upload(5ms), {kernel(25ms), sync()})));
  EXPECT_FALSE(is_of_whole_program(events(in_turn({}))));
}

TEST(Subjects, ATimerThatStartsAfterALaunchMayMeanToTimeTheWait) {
  const auto level = [](const char* words, const list& inside) {
    return timed(words, inside).before({kernel(20ms)}).level("earlier-work");
  };
  EXPECT_EQ(level("time", {sync()}), "note");
  for (const char* words : {"CPU time", "copy"})
    EXPECT_EQ(level(words, {sync()}), "wrong") << words;
  EXPECT_EQ(level("kernel", {upload(1ms)}), "note");
  EXPECT_EQ(level("time", {upload(1ms)}), "wrong");
  const step frees = [](scripted_run& app) { app.call("cudaFree", 20ms); };
  EXPECT_EQ(level("GPU time", {frees}), "note");
  EXPECT_EQ(level("freeing", {frees}), "wrong");
}

TEST(Subjects, OnlyARateOfKernelsOverridesALabelOfSetUp) {
  const auto level = [](const char* words, const list& work) {
    return timed(words, {load(100ms), in_turn(work), sync()})
        .printed([](double reading) { return text("{:.6f} ms (90 GB/s)", reading); })
        .message("one-time-cost");
  };
  const char* excuse = "meant to time set-up";
  EXPECT_FALSE(contains(level("init", {kernel(1ms)}), excuse));
  EXPECT_TRUE(mentions(level("init", {}), excuse));
  EXPECT_TRUE(mentions(level("init", {upload(1ms), kernel(1ms)}), excuse));
  EXPECT_TRUE(mentions(level("warm-up", {kernel(1ms)}), excuse));
}

TEST(Subjects, TheHostsLabelCountsOnlyWhereTheTimerHoldsHostWork) {
  EXPECT_EQ(timed("CPU time", {host(1ms), kernel(20ms)}).level("unwaited-work"), "note");
  EXPECT_EQ(timed("CPU time", {kernel(20ms)}).level("unwaited-work"), "wrong");
  EXPECT_EQ(timed("kernel time on the CPU", {host(1ms), kernel(20ms)}).level("unwaited-work"),
            "wrong");
}

// Events around a host timer, which are recorded on that stream.
timed inside_events(const char* words, const list& inside, u32 stream = scripted_run::legacy,
                    bool waits = true) {
  return timed(words, inside)
      .before({[=](scripted_run& app) { app.record_event(7, stream); }})
      .after({[=](scripted_run& app) {
                app.record_event(8, stream);
                if (waits) app.wait_for_event(8);
                app.print(text("events: {:.6f} ms", app.elapsed_ms(7, 8)));
              },
              sync()});
}

TEST(Subjects, BesideASoundTimerAnotherMayMeanToTimeTheLaunch) {
  const auto level = [](const timed& program) { return program.level("unwaited-work"); };
  for (const char* words : {"time", "GPU call on the host"})
    EXPECT_EQ(level(inside_events(words, {kernel(20ms)})), "note") << words;
  for (const char* words : {"GPU time", "copy"})
    EXPECT_EQ(level(inside_events(words, {kernel(20ms)})), "wrong") << words;
  EXPECT_EQ(level(inside_events("time", {kernel(20ms)}, side_stream)), "wrong");
  EXPECT_EQ(level(inside_events("time", {kernel(20ms)}, scripted_run::legacy, false)), "wrong");
  EXPECT_EQ(inside_events("time", {host(25us), kernel(1us), sync()}).level("too-short"), "wrong");
}

TEST(Subjects, ALaterTimerOfEqualWorkIsNotOfTheSameWork) {
  const step later = [](scripted_run& app) {
    const double start = app.read_clock(30);
    app.launch(20ms), app.wait_for_device();
    app.print(text("again: {:.6f} ms", app.read_clock(40) - start));
  };
  EXPECT_EQ(timed("time", {kernel(20ms)}).after({sync(), later}).level("unwaited-work"), "wrong");
}

TEST(Subjects, AnUnprintedTimerIsAWarmUpOnlyForALaterPrintedOneOfItsWork) {
  const auto other = [](int launches, bool prints) -> step {
    return [=](scripted_run& app) {
      const double start = app.read_clock(30);
      repeat(launches, {kernel(5ms)})(app), app.wait_for_device();
      const double took = app.read_clock(40) - start;
      app.print(prints ? text("again: {:.6f} ms", took) : "done");
    };
  };
  const step mark = [](scripted_run& app) { app.print("next"); };
  const auto first = timed("", {load(50ms), kernel(5ms), sync()});
  const auto level = [](const timed& program) { return program.level("one-time-cost"); };
  EXPECT_EQ(level(timed(first).after({mark, other(1, true)})), "note");
  EXPECT_EQ(level(timed(first).after({mark, other(1, false)})), "wrong");
  EXPECT_EQ(level(timed(first).after({mark, other(2, true)})), "wrong");
  EXPECT_EQ(level(timed(first).before({other(1, true)})), "wrong");
  EXPECT_EQ(timed("", {kernel(5ms)}).after({sync(), mark, other(1, true)}).level("unwaited-work"),
            "wrong");
}

TEST(Subjects, LinesThatCountTheirRepeatsShowWhichIsTheFirst) {
  const auto level = [](const std::vector<std::string>& numbers, const step& more = in_turn({})) {
    return timed("run", {only_in(0, {load(40ms)}), kernel(10ms), more, sync()})
        .laps(static_cast<int>(numbers.size()))
        .printed([=, turn = std::size_t{0}](double reading) mutable {
          return text("{}, {:.6f} ms", numbers.at(turn++), reading);
        })
        .level("one-time-cost");
  };
  EXPECT_EQ(level({"1", "2"}), "note");
  EXPECT_EQ(level({"100", "200", "300"}), "note");
  EXPECT_EQ(level({"100", "200", "300"},
                  [size = 0](scripted_run& app) mutable { app.launch(++size * 10ms); }),
            "wrong");
  for (const auto& numbers : std::vector<std::vector<std::string>>{{"7", "8", "9"},
                                                                   {"1", "2", "4"},
                                                                   {"1", "1", "1"},
                                                                   {"0.5", "1.5", "2.5"},
                                                                   {"1 s", "2 s", "3 s"}})
    EXPECT_EQ(level(numbers), "wrong") << numbers[0] << ", " << numbers[2];
}

TEST(Subjects, UnprintedEventsWithNoNamesMayBeALibrarys) {
  const auto nameless = [](const list& inside) { return timed("", inside).by_events().stripped(); };
  const list cold{load(40ms), kernel(5ms)};
  EXPECT_TRUE(mentions(nameless(cold).message("one-time-cost"), "some library's own"));
  EXPECT_EQ(timed("", cold).by_events().level("one-time-cost"), "wrong");
  EXPECT_EQ(timed("time", cold).by_events().stripped().level("one-time-cost"), "wrong");
  EXPECT_EQ(timed("", {in_turn(cold), sync()}).stripped().level("one-time-cost"), "wrong");
  // A library would get the order of its work right, and check its calls.
  const step fails = [](scripted_run& app) { app.call("cudaLaunchKernel", 3us, {.status = 1}); };
  EXPECT_EQ(nameless({kernel(5ms, side_stream)}).level("wrong-stream"), "wrong");
  EXPECT_EQ(nameless({fails}).level("failed-launch"), "wrong");
  const step join = [](scripted_run& app) {
    app.record_event(9, side_stream), app.follow_event(scripted_run::legacy, 9);
  };
  EXPECT_EQ(nameless({join, kernel(1ms)}).before({kernel(9ms, side_stream)}).level("earlier-work"),
            "wrong");
}

// One helper, called from two lines. Only a reading that has words is printed.
std::string first_call_of_helper(const list& first, const char* first_words, const list& second,
                                 const char* second_words, bool by_events) {
  scripted_run app;
  for (const auto& [inside, words] : {std::pair(first, first_words), {second, second_words}}) {
    app.called_from += 50;
    const double start = by_events ? (app.record_event(1), 0) : app.read_clock(10);
    in_turn(inside)(app), app.host_work(app.called_from * 13ns);
    by_events ? (app.record_event(2), app.wait_for_event(2)) : app.wait_for_device();
    const double took = by_events ? app.elapsed_ms(1, 2) : app.read_clock(20) - start;
    if (*words != 0) app.print(text("{}: {:.6f} ms", words, took));
  }
  const summary run = app.analysed();
  return verdict_of(*std::ranges::min_element(run.timers, {}, &timer::first_start));
}

TEST(Subjects, AHelperComparesKernelsOnlyByEventsAroundEquallyManyAndPrinted) {
  const auto launches = [](int count, const char* name) {
    return list{
        repeat(count, {[=](scripted_run& app) { app.launch(200ns, scripted_run::legacy, name); }})};
  };
  const auto beside = [&](const list& other, const char* words = "two", bool by_events = true) {
    return first_call_of_helper(launches(100, "first"), "one", other, words, by_events);
  };
  EXPECT_EQ(beside(launches(100, "second")), "wrong: too-short");
  EXPECT_EQ(beside(launches(200, "second")), "note: too-short");
  EXPECT_EQ(beside(launches(100, "second"), ""), "note: too-short");
  EXPECT_EQ(beside(launches(100, "second"), "two", false), "note: too-short");
}

TEST(Subjects, AReadingThatIsThrownAwayCanStillHoldAFailedLaunch) {
  const step fails = [](scripted_run& app) { app.call("cudaLaunchKernel", 3us, {.status = 1}); };
  EXPECT_EQ(first_call_of_helper({load(40ms), kernel(5ms)}, "", {kernel(5ms)}, "time", false),
            "note: one-time-cost");
  EXPECT_EQ(first_call_of_helper({fails}, "", {kernel(5ms)}, "time", false),
            "wrong: failed-launch");
}

}  // namespace
}  // namespace kerntime::testing::steps
