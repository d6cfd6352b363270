#pragma once

#include <map>

#include "analysis/steps/step_counter.hpp"

namespace kerntime {

// A loop's steps between the windows of a light recording, told from the counts of its kernels.
struct quiet_steps {
  struct stretch {
    nanos start{};
    nanos step{};
  };

  double count = 0;
  nanos end{};               // of the last
  bool were_slowed = false;  // as much as traced ones
  // These are of the stretches in which little else was launched. The mean is zero without any.
  double timed = 0;
  nanos mean{};
  double error = 0;     // the most that it is likely to be off, as a share
  nanos unexplained{};  // by how much they took longer in all than traced steps would have
  std::vector<stretch> over_time;  // at most a few hundred
};

// Learns what one step launches. Give it each slice in turn.
class launch_mix {
 public:
  launch_mix(const run_index& run, const loop& of) : run_(run), loop_(of) {}

  void add(const slice& rows, const step_extent& steady);
  // Nothing unless some of the loop lies between windows.
  std::optional<quiet_steps> steps_between_windows(const step_times& traced, nanos next_loop) const;

 private:
  using counts = std::map<launch_source, u64>;  // whatever the size

  double steps_in(const counts& launched, u64 measured, bool loop_goes_on) const;

  const run_index& run_;
  const loop& loop_;
  counts in_steady_steps_;
};

}  // namespace kerntime
