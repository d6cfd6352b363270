#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "kerntime/results.hpp"

namespace kerntime {

// Counts durations in fixed memory. Quantiles are good to 0.8%; the count and the total are exact.
// One thread at a time may add, while any reads.
class histogram {
 public:
  void add(std::uint64_t nanoseconds) {
    bump(buckets_[bucket_of(nanoseconds)], 1);
    bump(total_, nanoseconds);
    if (nanoseconds < least_.load(relaxed)) least_.store(nanoseconds, relaxed);
    if (nanoseconds > most_.load(relaxed)) most_.store(nanoseconds, relaxed);
  }

  static time_summary summarise(const std::vector<const histogram*>& together);

  // Cheaper than fetch_add, and enough for one writer.
  static void bump(std::atomic<std::uint64_t>& counter, std::uint64_t by) {
    counter.store(counter.load(relaxed) + by, relaxed);
  }

 private:
  static constexpr auto relaxed = std::memory_order_relaxed;
  static constexpr int step_bits = 6;   // 64 buckets to each doubling
  static constexpr int doublings = 42;  // to about 39 hours

  static std::size_t bucket_of(std::uint64_t nanoseconds) {
    const int shift = std::max(63 - __builtin_clzll(nanoseconds | 1) - step_bits, 0);
    return std::min<std::size_t>(
        (static_cast<std::size_t>(shift) << step_bits) + (nanoseconds >> shift),
        (doublings << step_bits) - 1);
  }

  std::array<std::atomic<std::uint64_t>, doublings << step_bits> buckets_{};
  std::atomic<std::uint64_t> total_{0};
  std::atomic<std::uint64_t> least_{UINT64_MAX};
  std::atomic<std::uint64_t> most_{0};
};

}  // namespace kerntime
