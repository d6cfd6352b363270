// Which of another thread's work a timer holds.
#include "support/timed_program.hpp"

namespace kerntime::testing::steps {
namespace {

constexpr u32 own_stream = scripted_run::other_non_blocking;

step on_worker(const list& parts) {
  return [=](scripted_run& app) {
    app.switch_to_thread(1), in_turn(parts)(app), app.switch_to_thread(0);
  };
}

step wait_for(u32 stream) {
  return [=](scripted_run& app) { app.wait_for_stream(stream); };
}

step worker_ends() {
  return [](scripted_run& app) { app.recorded.threads[1].info.end = app.now(); };
}

step own_job() { return in_turn({kernel(1ms, own_stream), wait_for(own_stream)}); }
step workers_job() { return on_worker({kernel(5ms, side_stream), wait_for(side_stream)}); }

// Of a worker that has already been at work, and so is seen to do its own waiting.
double kernels_in(timed program, const step& at_start = in_turn({})) {
  return ms(program.before({workers_job(), at_start}).result().kernel_time);
}

TEST(Threads, OneThatLivesWhollyInsideWorksForTheTimer) {
  const list both{own_job(), workers_job(), worker_ends()};
  EXPECT_EQ(ms(timed("time", both).result().kernel_time), 6);
  EXPECT_EQ(kernels_in(timed("time", both)), 1);
  EXPECT_EQ(ms(timed("time", {own_job(), workers_job()}).result().kernel_time), 1);
}

TEST(Threads, SoDoesABusyOneThatAnIdleTimerJoins) {
  const step busy = on_worker({kernel(2ms, side_stream)});
  EXPECT_EQ(kernels_in(timed("time", {workers_job(), worker_ends()}), busy), 5);
  EXPECT_EQ(kernels_in(timed("time", {workers_job()}), busy), 0);
}

TEST(Threads, AQuietPoolWorksForATimerThatStandsBy) {
  EXPECT_EQ(kernels_in(timed("time", {workers_job()}).asleep(true)), 5);
  EXPECT_EQ(kernels_in(timed("time", {workers_job()}).asleep(false)), 0);
  EXPECT_EQ(kernels_in(timed("CPU time", {workers_job(), sync()})), 0);
  EXPECT_EQ(kernels_in(timed("CPU and GPU time", {workers_job()})), 5);
}

TEST(Threads, BesideItsOwnWorkATimerHoldsOnlyWhatItWaitsFor) {
  const step launch = kernel(5ms, side_stream);
  const auto beside = [](const list& parts) {
    return kernels_in(timed("time", {own_job(), in_turn(parts)}));
  };
  EXPECT_EQ(beside({on_worker({launch}), sync()}), 6);
  EXPECT_EQ(beside({on_worker({launch})}), 1);
  EXPECT_EQ(beside({on_worker({launch}), sync(), on_worker({launch})}), 1);
  EXPECT_EQ(beside({on_worker({launch, upload(1ms)}), sync()}), 1);
  EXPECT_EQ(kernels_in(timed("CPU time", {own_job(), on_worker({launch}), sync()})), 6);
}

TEST(Threads, EventsHoldWhateverIsOrderedBetweenThem) {
  const step in_order = on_worker({kernel(5ms), sync()});
  EXPECT_EQ(kernels_in(timed("time", {kernel(1ms), in_order}).by_events()), 6);
  EXPECT_EQ(
      kernels_in(timed("time", {kernel(1ms), on_worker({kernel(5ms, side_stream)})}).by_events()),
      1);
}

TEST(Threads, WorkOfAThreadThatWasJoinedWithoutAWaitIsMissed) {
  const step launch = on_worker({kernel(5ms)});
  EXPECT_EQ(
      timed("time", {launch, worker_ends()}).after({on_worker({sync()})}).level("unwaited-work"),
      "wrong");
}

TEST(Threads, EarlierWorkIsWhatTheTimersOwnThreadWaitsFor) {
  const auto level = [](const step& wait) {
    return timed("kernel", {kernel(1ms, own_stream), wait})
        .before({on_worker({kernel(9ms, side_stream)})})
        .level("earlier-work");
  };
  EXPECT_EQ(level(sync()), "wrong");
  EXPECT_EQ(level(wait_for(own_stream)), "none");
}

}  // namespace
}  // namespace kerntime::testing::steps
