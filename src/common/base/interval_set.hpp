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
  nanos overlap(interval window) const;
  bool covers(interval window) const;

  interval_set without(const interval_set& other) const;
  interval_set with(const interval_set& other) const;

 private:
  std::vector<interval> parts_;
  mutable std::size_t last_found_ = 0;  // most look-ups come in order of time
};

}  // namespace kerntime
