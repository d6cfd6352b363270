#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "base/time.hpp"

namespace kerntime {

// A set of moments, in which overlap counts once.
class interval_set {
 public:
  interval_set() = default;
  explicit interval_set(std::vector<interval> any_order);

  std::span<const interval> parts() const { return parts_; }
  // The parts that share time with `window`, unclipped.
  std::span<const interval> touching(interval window) const;

  nanos total() const;
  nanos overlap(interval window) const {
    nanos shared{};
    if (parts_.empty() || window.empty()) return shared;
    for (std::size_t i = first_ending_after(window.start);
         i < parts_.size() && parts_[i].start < window.end; ++i)
      shared += parts_[i].clipped(window).length();
    return shared;
  }
  bool covers(interval window) const;

  interval_set without(const interval_set& other) const;
  interval_set with(const interval_set& other) const;

 private:
  // Most look-ups come in order of time. Several threads may share the hint, though not quickly.
  std::size_t first_ending_after(nanos moment) const {
    const std::atomic_ref hint(last_found_);
    std::size_t at = hint.load(std::memory_order_relaxed);
    const auto is_over = [&](std::size_t i) {
      return i < parts_.size() && parts_[i].end <= moment;
    };
    if (at > 0 && !is_over(at - 1)) {
      at = search(moment, 0);
    } else if (!is_over(at)) {
      return at;
    } else if (is_over(++at)) {
      at = search(moment, at);
    }
    hint.store(at, std::memory_order_relaxed);
    return at;
  }
  std::size_t search(nanos moment, std::size_t from) const;

  std::vector<interval> parts_;
  mutable std::size_t last_found_ = 0;
};

}  // namespace kerntime
