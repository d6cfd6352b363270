#pragma once

#include <optional>
#include <vector>

#include "recording/spool/entries.hpp"

namespace kerntime {

// Turns readings of CUPTI's clock into moments of the run. That clock is mostly the real-time one,
// which can be stepped. On WSL it is the raw monotonic one, which drifts from the run's.
class cupti_clock {
 public:
  // They come in order. One is used when the next has shown whether the clock was stepped before
  // it.
  void add(spool::clock_pair pair);
  void use_last_pair() { use_waiting_pair(nullptr); }
  bool has_passed(nanos reading) const;

  u32 steps() const { return static_cast<u32>(std::max<std::size_t>(eras_.size(), 1) - 1); }

  // A step backwards makes a reading ambiguous, which the moment of its submission settles.
  nanos to_run(nanos reading, nanos not_before = 0ns) const;

  // On the run's clock. Across a step it is taken as it is.
  nanos length_of(const timed& stretch) const {
    if (eras_.size() != 1) return stretch.duration;
    return eras_[0].to_run(stretch.end()) - eras_[0].to_run(stretch.start);
  }

 private:
  // The time between two steps.
  struct era {
    std::vector<spool::clock_pair> pairs;
    interval offsets{never, -never};  // the least and the most
    nanos end = never;

    nanos to_run(nanos reading) const;
  };

  void use_waiting_pair(const spool::clock_pair* next);

  std::vector<era> eras_;
  std::optional<spool::clock_pair> waiting_;
  double last_drift_ = 0;
};

}  // namespace kerntime
