#pragma once

#include <array>
#include <bit>
#include <memory>
#include <vector>

#include "base/integers.hpp"
#include "base/time.hpp"

namespace kerntime {

// Gives quantiles of durations in bounded memory: exactly up to `most_exact` of them, and past that
// to within 0.1%.
class sketch {
 public:
  static constexpr std::size_t most_exact = 10'000;

  void add(nanos sample) {
    if (++count_ > most_exact) return count_in_bucket(sample);
    exact_.push_back(sample);
  }

  // Zero if there are none.
  nanos quantile(double fraction);
  u64 count_above(nanos limit) const;

 private:
  static constexpr int step_bits = 10;  // a bucket is at most 1/1024 of its value wide
  using doubling = std::array<u64, 1 << step_bits>;

  void count_in_bucket(nanos sample) {
    const auto value = static_cast<u64>(std::max(sample, 0ns).count());
    const auto level = static_cast<std::size_t>(std::bit_width(value >> step_bits));
    if (level >= doublings_.size() || !doublings_[level]) add_doubling(level);
    ++(*doublings_[level])[(value >> (level - (level > 0 ? 1 : 0))) % (1 << step_bits)];
  }
  void add_doubling(std::size_t level);
  nanos at_rank(u64 rank) const;

  u64 count_ = 0;
  std::vector<nanos> exact_;
  std::vector<std::unique_ptr<doubling>> doublings_;  // only those that are used
};

}  // namespace kerntime
