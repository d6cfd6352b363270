#pragma once

#include <deque>

#include "analysis/steps/loop.hpp"
#include "model/slice_index.hpp"
#include "stats/sketch.hpp"

namespace kerntime {

// A step is over when the host has reached the next, and the work that it submitted has ended.
struct step_extent {
  u64 number = 0;      // from 0
  interval submitted;  // from its start to the next one's
  interval elapsed;    // from when the last step was over until this one is
};

// Neighbouring steps, so that a run of any length gives a few hundred.
struct step_group {
  step_extent first;
  u64 steps = 0;
  nanos total{}, longest{};
};

struct step_times {
  // The steady steps. Warm-up is left out, and so is the last step, whose end nothing marks.
  u64 measured = 0;
  nanos total{};
  // The longest run of them that was recorded without a break, and how many that holds.
  step_extent steady{0, {never, never}, {never, never}};
  u64 unbroken = 0;
  nanos median{}, lower_quartile{}, upper_quartile{};
  nanos gpu_busy{};  // in all of them
  u64 rows = 0;      // their calls and ops
  u64 slow_count = 0;
  std::vector<step_extent> slowest;  // the longest first
  std::vector<step_group> groups;    // of all steps

  nanos mean() const { return per(total, measured); }
};

// Times the steps of one loop. Give it each slice in turn.
class step_counter {
 public:
  step_counter(const run_index& run, const user_lines& lines, const loop& of);

  void add(const slice_index& part);
  // The runs of steady steps that reach the last slice. The ends of the latest are `never` until
  // the slice that holds them has been added.
  std::vector<step_extent> steady() const;
  step_times finish() &&;

 private:
  void find_whole_steps(const user_lines& lines);
  void begin_step(nanos start);
  void add_steady(const step_extent& step);
  void end_run();
  bool outlasts_its_window(const step_extent& step) const;

  const run_index& run_;
  const loop& loop_;
  step_starts starts_;
  std::deque<std::pair<u64, u64>> to_measure_;  // runs of steps, from a number up to another
  std::vector<step_extent> ended_runs_;
  step_extent current_run_;
  u64 in_current_run_ = 0;
  step_times times_;
  sketch durations_;
  u64 begun_ = 0, rows_ = 0;
  step_extent open_;
  nanos work_ends_{};
  bool is_over_ = false;
};

}  // namespace kerntime
