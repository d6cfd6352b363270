#pragma once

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
  std::size_t first_ending_after(nanos moment) const {
    if (last_found_ > 0 && parts_[last_found_ - 1].end > moment) return search(moment, 0);
    for (int step = 0; step < 2; ++step, ++last_found_) {
      if (last_found_ == parts_.size() || parts_[last_found_].end > moment) return last_found_;
    }
    return search(moment, last_found_);
  }
  std::size_t search(nanos moment, std::size_t from) const;

  std::vector<interval> parts_;
  mutable std::size_t last_found_ = 0;  // most look-ups come in order of time
};

}  // namespace kerntime
