// Costs that a second run would not pay.
#include "base/format.hpp"
#include "support/timed_program.hpp"

namespace kerntime::testing::steps {
namespace {

constexpr const char *once = "one-time-cost", *migration = "page-migration";

TEST(OneTimeCosts, WithNoGpuWorkTheLabelMustClaimSome) {
  // The program's only work comes first, so that the timer is no warm-up for it.
  const auto idle = [](const char* words, const list& inside) {
    return timed(words, inside).before({kernel(1ms), sync()}).after({host(9s)});
  };
  const list partly{host(300ms), start_cuda(200ms)}, compiling{compile(200ms), host(300ms)};
  for (const char* words : {"GPU time", "copy", "allocation"})
    EXPECT_EQ(idle(words, partly).level(once), "wrong") << words;
  EXPECT_EQ(idle("mean", partly).level(once), "note");
  EXPECT_EQ(idle("sorting", {start_cuda(200ms)}).level(once), "wrong");
  for (const char* words : {"time", "CPU sorting"})
    EXPECT_EQ(idle(words, {start_cuda(200ms)}).level(once), "note") << words;
  EXPECT_EQ(idle("mean time", compiling).in_script().level(once), "wrong");
  EXPECT_EQ(idle("time", compiling).in_script().level(once), "note");
}

TEST(OneTimeCosts, StartUpBeforeFarMoreWorkIsAWarmUpUnlessWorkIsClaimed) {
  const auto level = [](const char* words) {
    return timed(words, {start_cuda(200ms), kernel(1ms), sync()})
        .after({kernel(1s), sync()})
        .level(once);
  };
  EXPECT_EQ(level("time"), "note");
  for (const char* words : {"kernel", "copy", "allocation"})
    EXPECT_EQ(level(words), "wrong") << words;
}

TEST(OneTimeCosts, OnlyLoadingCanBeAnEffectOfTracing) {
  const auto level = [](const step& cost) {
    return timed("kernel", {cost, load(400us), kernel(700us), sync()}).in_script().level(once);
  };
  EXPECT_EQ(level(in_turn({})), "note");
  EXPECT_EQ(level(start_cuda(150us)), "wrong");
  EXPECT_EQ(level(compile(30us)), "wrong");
}

TEST(OneTimeCosts, ATotalIsNoExcuseForTheMainFaultOfAWrongTimer) {
  const auto level = [](const list& inside) { return timed("total", inside).level(once); };
  EXPECT_EQ(level({load(40ms), kernel(10ms), sync()}), "note");
  EXPECT_EQ(level({load(40ms), kernel(10ms)}), "wrong");
  EXPECT_EQ(level({load(40ms), kernel(90ms)}), "note");
  EXPECT_EQ(level({load(40ms), host(60ms), kernel(20ms)}), "note");
}

TEST(OneTimeCosts, TheFirstOfManyLinesStandsOutByItself) {
  const step first_load = only_in(0, {load(40ms)});
  EXPECT_EQ(timed("step", {first_load, kernel(10ms), sync()}).laps(11).level(once), "note");
  EXPECT_EQ(timed("step", {first_load, kernel(10ms), sync()}).laps(10).level(once), "wrong");
  EXPECT_EQ(timed("step", {first_load, kernel(10ms)}).laps(11).between_laps({sync()}).level(once),
            "wrong");
  EXPECT_EQ(timed("step", {load(40ms), kernel(10ms), sync()}).laps(11).level(once), "wrong");
}

TEST(OneTimeCosts, TheFirstOfManySizesDoesNot) {
  const step sized = [size = 0](scripted_run& app) mutable { app.launch(++size * 1ms); };
  auto sweep = timed("size", {only_in(0, {load(40ms)}), sized, sync()}).laps(11);
  sweep.printed(
      [size = 128](double took) mutable { return text("{}, {:.6f} ms", size *= 2, took); });
  EXPECT_EQ(sweep.level(once), "wrong");
}

TEST(OneTimeCosts, ACostIsSetAgainstTheFigureThatItFallsIn) {
  const auto message = [](const step& cost) {
    return timed("step", {cost, kernel(10ms), sync()}).laps(4).message(once);
  };
  EXPECT_TRUE(mentions(message(only_in(0, {load(40ms)})), "The first of its 4 printed lines"));
  EXPECT_TRUE(mentions(message(load(40ms)), "Its 4 repeats include"));
  EXPECT_TRUE(mentions(message(only_in(2, {load(8ms)})), "Its 4 repeats include"));
}

TEST(OneTimeCosts, AMeanThatSumsUpTheLinesHoldsItIfItHoldsTheFirst) {
  const auto message = [](nanos loading, int left_out) {
    scripted_run app;
    double sum = 0;
    for (int i = 0; i < 5; ++i) {
      const double start = app.read_clock(10);
      if (i == 0) load(loading)(app);
      app.launch(10ms + i * 1013ns), app.wait_for_device();
      const double took = app.read_clock(20) - start;
      app.print(text("step: {:.6f} ms", took));
      sum += i < left_out ? 0 : took;
    }
    app.print(text("mean: {:.6f} ms", sum / (5 - left_out)));
    app.host_work(9s);
    return app.analysed().timers.at(0).findings.at(0).message;
  };
  EXPECT_TRUE(mentions(message(40ms, 0), "Its 5 repeats include"));
  EXPECT_TRUE(mentions(message(40ms, 1), "The first of its 5"));
  EXPECT_TRUE(mentions(message(6ms, 0), "The first of its 5"));
}

TEST(OneTimeCosts, OnlyTheFirstUnprintedReadingMayBeThrownAway) {
  for (const auto& [turn, level] : {std::pair(0, "note"), {2, "wrong"}})
    EXPECT_EQ(timed("", {only_in(turn, {load(40ms)}), kernel(5ms), sync()}).laps(4).level(once),
              level);
}

TEST(OneTimeCosts, TheMessageNamesTheCostAndAFixThatFits) {
  const auto says = [](const list& inside, const char* words, bool in_script = false) {
    timed program("GPU", inside);
    return contains((in_script ? program.in_script() : program).message(once), words);
  };
  const step work = in_turn({kernel(1ms), sync()});
  EXPECT_TRUE(says({start_cuda(200ms), upload(1ms)}, "cudaFree(0)"));
  EXPECT_FALSE(says({start_cuda(200ms), upload(1ms)}, "cudaFree(0)", true));
  EXPECT_FALSE(says({start_cuda(200ms), work}, "cudaFree(0)"));
  EXPECT_FALSE(says({load(200ms), upload(1ms)}, "cudaFree(0)"));
  EXPECT_TRUE(says({load(2s), work}, "PTX"));
  EXPECT_FALSE(says({load(2s), work}, "PTX", true));
  EXPECT_FALSE(says({load(200ms), work}, "PTX"));
  EXPECT_FALSE(says({start_cuda(2s), work}, "PTX"));
  EXPECT_FALSE(says({compile(2s), work}, "PTX"));
  EXPECT_TRUE(says({start_cuda(200ms), compile(2s), upload(1ms)}, "Run the work once"));
}

TEST(OneTimeCosts, APauseInTheFirstOfAScriptsRepeats) {
  const auto loop = [](int repeats, int slow_turn, const step& last = sync()) {
    const step pause = only_in(slow_turn, {host(50ms)});
    return timed("mean", {repeat(repeats, {kernel(1ms), pause, kernel(1ms), last})})
        .divided_by(repeats);
  };
  EXPECT_TRUE(
      mentions(loop(20, 0).in_script().message(once), "The first of its 20 repeats spent 49.0 ms"));
  EXPECT_EQ(loop(20, 0).level(once), "none");
  EXPECT_EQ(loop(20, 7).in_script().level(once), "none");
  EXPECT_EQ(loop(5, 0).in_script().level(once), "none");
  EXPECT_EQ(loop(20, 0, in_turn({})).in_script().verdict(), "wrong: unwaited-work");
  const list lap{kernel(1ms), only_in(7, {host(50ms)}), kernel(1ms), sync()};
  EXPECT_EQ(timed("mean", lap).mean_of(20).in_script().level(once), "none");
}

TEST(OneTimeCosts, MigrationMisleadsFromThreeTenths) {
  const auto level = [](const char* words, nanos faulting, const step& end = sync()) {
    return timed(words, {page_faults(faulting), kernel(10ms), end}).level(migration);
  };
  EXPECT_EQ(level("kernel", 500us), "none");
  EXPECT_EQ(level("kernel", 2ms), "note");
  EXPECT_EQ(level("kernel", 6ms, host(7ms)), "note");
  for (const char* words : {"kernel", "total kernel time"})
    EXPECT_EQ(level(words, 6ms), "wrong") << words;
  for (const char* words : {"first run", "transfer", "total"})
    EXPECT_EQ(level(words, 6ms), "note") << words;
}

}  // namespace
}  // namespace kerntime::testing::steps
