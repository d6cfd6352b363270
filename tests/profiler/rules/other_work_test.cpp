// Host code, allocation and copies that a label does not claim.
#include "support/timed_program.hpp"

namespace kerntime::testing::steps {
namespace {

constexpr const char *host_work = "includes-host-work", *transfers = "includes-transfers";

TEST(OtherWork, WhatMisleadsDependsOnTheClaim) {
  const list slow_host{host(9ms), kernel(1ms), sync()};
  for (const char* words : {"kernel", "GPU"})
    EXPECT_EQ(timed(words, slow_host).level(host_work), "wrong") << words;
  for (const char* words : {"GPU total", "GPU with allocation", "host and GPU", "copy"})
    EXPECT_EQ(timed(words, slow_host).level(host_work), "note") << words;
  EXPECT_EQ(timed("GPU", slow_host).in_script().level(host_work), "note");
  EXPECT_EQ(timed("GPU", {host(9ms), upload(1ms)}).level(host_work), "note");
  EXPECT_EQ(timed("copy", {host(9ms), upload(1ms)}).level(host_work), "wrong");
  EXPECT_EQ(timed("kernel with host code", {host(6ms), kernel(4ms), sync()}).level(host_work),
            "note");
  EXPECT_EQ(timed("copy", {host(9ms)}).level(host_work), "none");
}

TEST(OtherWork, AKernelsTimeMayNotHoldEvenABriefAllocation) {
  const list inside{allocate(40us), kernel(20us), sync()};
  EXPECT_EQ(timed("kernel", inside).level(host_work), "wrong");
  EXPECT_EQ(timed("GPU", inside).level(host_work), "none");
}

TEST(OtherWork, AScriptsOneColdLaunchIsSlowByItself) {
  const auto level = [](const list& inside) {
    return timed("kernel", inside).in_script().level(host_work);
  };
  const list one{host(300us), kernel(100us), sync()};
  EXPECT_EQ(level(one), "none");
  EXPECT_EQ(level({repeat(2, one)}), "wrong");
  EXPECT_EQ(timed("kernel", one).level(host_work), "wrong");
}

TEST(OtherWork, EventsAreToldOfAnIdleGpuUnlessTheirLabelIsAtFault) {
  const list inside{host(9ms), kernel(1ms)};
  EXPECT_TRUE(mentions(timed("time", inside).by_events().message(host_work), "GPU stands idle"));
  EXPECT_TRUE(
      mentions(timed("kernel", inside).by_events().message(host_work), "claims a kernel's"));
  EXPECT_TRUE(mentions(timed("GPU", {host(6ms), kernel(4ms), sync()}).message(host_work),
                       "claims the GPU's"));
  EXPECT_EQ(timed("time", {host(9ms), async_upload(1ms)}).by_events().level(host_work), "none");
}

TEST(OtherWork, AOneTimeCostIsNamedInsteadOfTheHostWorkAroundIt) {
  EXPECT_EQ(timed("kernel", {host(6ms), load(4ms), kernel(1ms), sync()}).verdict(),
            "wrong: one-time-cost");
}

TEST(OtherWork, OnlyAThreadThatSurelyJustComputedHoldsNoGpuWork) {
  const auto level = [](const char* words, const list& inside) {
    return timed(words, inside).asleep(false).level(host_work);
  };
  const step untraced = [](scripted_run& app) {
    app.recorded.processes[0].info.cuda = cuda_state::unused;
  };
  EXPECT_EQ(level("GPU time", {host(35ms)}), "wrong");
  EXPECT_EQ(level("time", {host(35ms)}), "none");
  EXPECT_EQ(level("GPU time", {host(35ms), sync()}), "none");
  EXPECT_EQ(level("GPU time", {host(20ms), allocate(15ms)}), "none");
  EXPECT_EQ(level("GPU time", {host(230ns)}), "none");
  EXPECT_EQ(timed("GPU time", {host(35ms)}).level(host_work), "none");
  EXPECT_EQ(timed("GPU time", {host(35ms)}).asleep(false).after({untraced}).level(host_work),
            "none");
}

TEST(OtherWork, CopiesAreMentionedFromATenthIfAllAreInside) {
  EXPECT_EQ(timed("GPU", {upload(2ms), kernel(8ms), sync()}).level(transfers), "note");
  EXPECT_EQ(timed("GPU", {upload(500us), kernel(8ms), sync()}).level(transfers), "none");
  EXPECT_EQ(timed("GPU", {upload(2ms), kernel(8ms), sync(), async_upload(2ms)}).level(transfers),
            "none");
}

}  // namespace
}  // namespace kerntime::testing::steps
