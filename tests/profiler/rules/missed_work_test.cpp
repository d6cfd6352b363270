// Work that a timer does not wait for, or that is not its own.
#include "audit/rules/dialect.hpp"
#include "support/timed_program.hpp"

namespace kerntime::testing::steps {
namespace {

constexpr const char *unwaited = "unwaited-work", *unordered = "wrong-stream";

TEST(MissedWork, ItTakesThreeLapsToShowAPipeline) {
  auto steps = timed("step", {sync(), kernel(5ms)}).before({kernel(5ms)});
  EXPECT_EQ(steps.laps(3).level(unwaited), "note");
  EXPECT_EQ(steps.laps(2).level(unwaited), "wrong");
}

TEST(MissedWork, OnlyTheMeanOfManyStepsMayLeaveItsLastLaunches) {
  const auto steps =
      timed("average", {repeat(6, {kernel(5us), host(30us)})}).between_laps({sync()});
  EXPECT_EQ(timed(steps).mean_of(100).level(unwaited), "note");
  EXPECT_EQ(timed(steps).mean_of(20).level(unwaited), "wrong");
  EXPECT_EQ(timed(steps).laps(100).level(unwaited), "wrong");
}

TEST(MissedWork, OnlyALongLoopShowsThatTheGpuKeepsUp) {
  const auto loop = [](int launches) { return repeat(launches, {kernel(1us), host(5us)}); };
  EXPECT_EQ(timed("time", {loop(100)}).level(unwaited), "note");
  EXPECT_EQ(timed("time", {loop(20)}).level(unwaited), "wrong");
  EXPECT_EQ(timed("mean", {loop(200)}).divided_by(10).level(unwaited), "note");
  EXPECT_EQ(timed("GPU mean", {loop(200)}).divided_by(10).level(unwaited), "wrong");
  EXPECT_TRUE(mentions(timed("time", {loop(100), kernel(300us)}).message(unwaited), "missed"));
}

TEST(MissedWork, ACopysTimerMustHoldItsCopyWhateverElseSwellsIt) {
  EXPECT_EQ(timed("copy", {start_cuda(200ms), async_upload(3ms)}).level(unwaited), "wrong");
  EXPECT_EQ(timed("time", {start_cuda(200ms), async_upload(3ms)}).level(unwaited), "none");
  EXPECT_EQ(timed("copy", {async_upload(3ms), host(2900us)}).level(unwaited), "none");
}

TEST(MissedWork, ACopyThatIsLeftBehindMattersIfTheLabelCoversIt) {
  const list after_kernel{kernel(5ms), sync(), async_upload(3ms)};
  EXPECT_EQ(timed("kernel", after_kernel).level(unwaited), "note");
  EXPECT_EQ(timed("kernel and copy", after_kernel).level(unwaited), "wrong");
  const list after_host{host(1ms), allocate(1ms), async_upload(3ms)};
  EXPECT_EQ(timed("host time", after_host).level(unwaited), "note");
  EXPECT_EQ(timed("time", after_host).level(unwaited), "wrong");
}

TEST(MissedWork, ABriefLastKernelThatEndsInTimeIsNoFault) {
  EXPECT_EQ(timed("kernel", {kernel(5ms), sync(), kernel(5us), host(20us)}).verdict(),
            "no fault found");
}

TEST(MissedWork, AKernelThatHidesBehindHostWorkIsNoFaultUnlessItIsClaimed) {
  EXPECT_EQ(timed("time", {kernel(5us), host(200us)}).level(unwaited), "note");
  EXPECT_EQ(timed("GPU time", {kernel(5us), host(200us)}).level(unwaited), "wrong");
  EXPECT_EQ(timed("time", {load(20ms), kernel(5us), host(200us)}).level(unwaited), "wrong");
}

TEST(MissedWork, TheEffectIsWhatHappened) {
  const auto effect = [](const list& inside) { return timed("GPU", inside).message(unwaited); };
  EXPECT_TRUE(mentions(effect({kernel(5ms), host(5100us)}), "luck that it ended before"));
  EXPECT_TRUE(mentions(effect({host(1ms), kernel(20us)}), "the timer missed 19.9 µs"));
  EXPECT_TRUE(mentions(effect({repeat(100, {kernel(50us), host(52us)})}), "the GPU kept up"));
  EXPECT_TRUE(mentions(effect({kernel(3us), host(20us)}), "saw only the launch"));
  EXPECT_TRUE(mentions(effect({host(40us), kernel(10us), host(8us)}), "saw only the launch"));
}

TEST(MissedWork, ManyStreamsAtOnceDoNotHideATail) {
  const step fan_out = [](scripted_run& app) {
    for (u32 stream = 20; stream < 50; ++stream) {
      app.recorded.processes[0].streams.push_back({stream, 1, stream_type::non_blocking});
      app.launch(10ms, stream);
    }
  };
  EXPECT_EQ(timed("time", {fan_out, host(8ms)}).level(unwaited), "wrong");
}

TEST(MissedWork, EventsAroundACopyNeedNotCoverAnotherStreamsKernel) {
  const auto level = [](const char* words, const step& more = in_turn({})) {
    return timed(words, {async_upload(3ms), more, kernel(9ms, side_stream)})
        .by_events()
        .level(unordered);
  };
  for (const char* words : {"copy", "GPU copy", "time"}) EXPECT_EQ(level(words), "note") << words;
  for (const char* words : {"GPU", "total"}) EXPECT_EQ(level(words), "wrong") << words;
  EXPECT_EQ(level("time", kernel(1ms)), "wrong");
}

TEST(MissedWork, EventsAroundAKernelNeedNotCoverAnotherStreamsCopy) {
  const auto level = [](const char* words) {
    return timed(words, {kernel(1ms), async_upload(5ms, side_stream)}).by_events().level(unordered);
  };
  EXPECT_EQ(level("kernel"), "note");
  for (const char* words : {"total", "kernel and copy"}) EXPECT_EQ(level(words), "wrong") << words;
}

TEST(MissedWork, UnorderedWorkMattersUnlessTheReadingIsRightAnyway) {
  const auto level = [](const list& inside) {
    return timed("kernel", inside).by_events().level(unordered);
  };
  const step aside = kernel(5ms, side_stream);
  EXPECT_EQ(level({aside, host(5ms)}), "note");
  EXPECT_EQ(level({aside, host(20ms)}), "wrong");
  EXPECT_EQ(level({host(5ms), aside}), "wrong");
  EXPECT_EQ(level({aside, kernel(5ms, scripted_run::other_non_blocking), host(5ms)}), "wrong");
  EXPECT_EQ(level({kernel(9ms), aside}), "note");
  EXPECT_EQ(level({async_upload(9ms), aside}), "wrong");
}

TEST(MissedWork, EarlierWorkIsMentionedFromATenthAndWrongFromAFifth) {
  for (const auto& [earlier, level] :
       {std::pair(500us, "none"), {1500us, "note"}, {3000us, "wrong"}})
    EXPECT_EQ(
        timed("kernel", {kernel(10ms), sync()}).before({kernel(earlier)}).level("earlier-work"),
        level);
}

TEST(Dialects, AMixOfLibrariesGetsTheWaitOfOneThatItUses) {
  const auto wait = [](std::vector<std::string_view> used) {
    return script_dialect(used).device_wait;
  };
  EXPECT_EQ(wait({"cupy", "numba"}), "cupy.cuda.Device().synchronize()");
  EXPECT_EQ(wait({"jax"}), ".block_until_ready() on the result");
  EXPECT_EQ(wait({"jax", "cupy"}), wait({}));
}

}  // namespace
}  // namespace kerntime::testing::steps
