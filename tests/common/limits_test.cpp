// Occupancy, peaks, the sharing out of counter samples, and the verdict.
#include "cuda/limits.hpp"

#include "cuda/peaks.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

constexpr multiprocessor_room hopper{9, 64, 32, 64 << 10, 228 << 10};

// As Nsight Compute gives them on an H200.
TEST(Occupancy, IsNsightComputes) {
  for (const auto& [threads, registers, shared, occupancy, cap] :
       {std::tuple(256U, 16U, 0U, 1.0, ""),
        {256U, 30U, 32768U, 0.75, "shared-memory"},
        {32U, 16U, 40960U, 0.0781, "shared-memory"},
        {96U, 72U, 0U, 0.4219, "registers"},
        {32U, 16U, 0U, 0.5, "block-size"},
        {128U, 64U, 12304U, 0.5, "registers"},
        {384U, 168U, 213188U, 0.1875, "registers"}}) {
    const kernel_limit limit = limit_of({4096, threads, registers, shared}, hopper, 132);
    EXPECT_NEAR(limit.occupancy.value_or(0), occupancy, 1e-4) << threads << " " << registers;
    EXPECT_EQ(limit.occupancy_cap, cap);
  }
  EXPECT_NEAR(limit_of({4096, 256, 16, 0}, hopper, 132).waves.value_or(0), 3.88, 0.01);
  EXPECT_EQ(limit_of({4096, 256, 16, 16 << 10, 32 << 10}, hopper, 132).occupancy, 0.125);
  EXPECT_FALSE(limit_of({4096, 256, 16, 0}, {}, 132).occupancy);
}

TEST(Peaks, AnUnknownCardGetsNoGuess) {
  EXPECT_EQ(flops_per_cycle("NVIDIA H100 80GB HBM3", 90, math_type::tensor_fp16), 4096);
  EXPECT_EQ(flops_per_cycle("NVIDIA A100-SXM4-40GB", 80, math_type::fp64), 64);
  EXPECT_EQ(flops_per_cycle("NVIDIA H20", 90, math_type::tensor_fp16), 0);
  EXPECT_EQ(flops_per_cycle("NVIDIA H20", 90, math_type::fp32), 256);
  EXPECT_EQ(flops_per_cycle("NVIDIA RTX A1000", 86, math_type::tensor_fp16), 0);
  EXPECT_EQ(flops_per_cycle("NVIDIA H100", 150, math_type::fp32), 0);
}

// Samples of 10 µs, of work that moves so many bytes in each nanosecond and keeps the issue busy.
std::vector<counter_sample> samples_of(std::initializer_list<std::pair<interval, double>> work,
                                       nanos until = 1ms) {
  std::vector<counter_sample> samples;
  for (nanos start{}; start < until; start += 10us) {
    counter_sample& sample = samples.emplace_back(counter_sample{{start, start + 10us}});
    for (const auto& [when, rate] : work) {
      sample.amounts[metric::dram_bytes] += rate * as_double(when.clipped(sample.when).length());
      sample.amounts[metric::issue] += as_double(when.clipped(sample.when).length()) / 2;
    }
  }
  return samples;
}

TEST(Counts, ANeighboursTrafficIsNotTheKernels) {
  const std::vector<interval> work{{3us, 104us}, {105us, 166us}, {167us, 173us}, {304us, 307us}};
  const auto samples = samples_of({{work[0], 3000}, {work[1], 1}, {work[2], 3000}, {work[3], 10}});
  EXPECT_NEAR(counts_of(work[0], samples, work).amounts[metric::dram_bytes], 3000 * 101e3, 1e4);
  EXPECT_NEAR(counts_of(work[1], samples, work).amounts[metric::dram_bytes], 61e3, 1);
  EXPECT_EQ(counts_of(work[2], samples, work).doubt, count_doubt::too_short);
  const counted_launch alone =
      mean_launch(counts_of(work[3], samples, work), 1, metric_set().set());
  EXPECT_EQ(std::pair(alone.dram_bytes, alone.issue), std::pair(u64{30'000}, 5000U));
  EXPECT_FALSE(shows_other_process(samples, work));
}

TEST(Counts, WhatCannotBeKnownIsDoubted) {
  const std::vector<interval> work{{10us, 200us}, {150us, 400us}, {900us, 5ms}};
  auto samples = samples_of({{work[0], 1}, {work[1], 1}, {work[2], 1}});
  EXPECT_EQ(counts_of(work[0], samples, work).doubt, count_doubt::overlapped);
  EXPECT_EQ(counts_of(work[2], samples, work).doubt, count_doubt::unseen);
  EXPECT_TRUE(shows_other_process(samples, std::span(work).first(1)));
  samples[30].amounts[metric::context_switching] = 4000;
  EXPECT_TRUE(shows_other_process(samples, work));
}

TEST(Counts, ALongKernelIsScaledUpAndSaysSo) {
  const std::vector<interval> work{{0ns, 12ms}};
  kernel_limit limit = limit_of({4096, 256, 16, 0}, hopper, 132);
  add_counts(limit, mean_launch(counts_of(work[0], samples_of({{work[0], 100}}, 3ms), work), 1,
                                metric_set().set()));
  EXPECT_EQ(limit.dram_bytes, 1.2e9);
  EXPECT_TRUE(mentions(counts_text(limit), "going by the 25% of it"));
}

TEST(Verdict, TheBusiestUnitLimitsOnlyIfItIsBusy) {
  const auto verdict = [](u32 counted_launch::*unit, u32 share, u64 blocks = 4096,
                          bool lacks_units = false) {
    counted_launch counted{1ms, 1ms, count_doubt::none, lacks_units};
    counted.dram = 2000;
    counted.*unit = share;
    kernel_limit limit = limit_of({blocks, 256, 16, 0}, hopper, 132);
    add_counts(limit, counted);
    return limit;
  };
  EXPECT_EQ(verdict(&counted_launch::dram, 6100).bound, limited_by::memory);
  EXPECT_EQ(verdict(&counted_launch::dram, 5900).bound, limited_by::latency);
  EXPECT_EQ(verdict(&counted_launch::dram, 5900, 100).bound, limited_by::too_small);
  EXPECT_EQ(verdict(&counted_launch::tensor, 9000, 100).bound, limited_by::compute);
  EXPECT_EQ(verdict(&counted_launch::dram, 5900, 4096, true).bound, limited_by::unknown);
  EXPECT_EQ(verdict(&counted_launch::fp64, 8000).most_speedup, 1.25);
  // Bank conflicts can be tuned away, so they do not bound the gain.
  EXPECT_EQ(verdict(&counted_launch::l1, 9500).most_speedup, 5);
}

}  // namespace
}  // namespace kerntime::testing
