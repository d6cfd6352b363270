#pragma once

#include <deque>

#include "analysis/advice/advice.hpp"
#include "analysis/light/quiet_steps.hpp"
#include "analysis/line_table.hpp"
#include "analysis/steps/repeats.hpp"
#include "model/replay.hpp"

// A run's loops, its lines, and what to change.
namespace kerntime {

struct line_summary : line_cost {
  user_line place;  // empty for what has no line
};

struct slow_step {
  step_extent when;
  user_line place;  // that took the most time beyond a usual step's
  nanos more_host{}, more_gpu_work{};
  nanos recorder{};         // set if kerntime's own work is most of the delay
  bool is_unusual = false;  // most steps do not run that line
};

// What a replay of some steady steps shows.
struct step_replay {
  nanos untraced{};  // the mean step
  nanos untraced_low{}, untraced_high{};
  double untraced_busy = 0;  // the share of that in which the GPU works
  // The shares of the untraced critical path, by critical_part::type.
  std::array<double, 3> critical{};
  interval typical;  // one step, with its critical path as it was recorded
  std::vector<critical_part> typical_path;

  critical_part::type bound() const {
    return static_cast<critical_part::type>(std::ranges::max_element(critical) - critical.begin());
  }
};

struct loop_summary : step_times {
  loop found;
  u32 tid = 0;
  user_line first, last;
  std::string range;
  std::vector<line_summary> lines;  // over the steady steps, the costliest first
  std::vector<slow_step> slow_steps;
  std::optional<step_replay> replayed;
  bool in_script = false;
  bool may_be_longer = false;     // it reaches a part of the run that was not recorded whole
  bool run_at_once = false;       // on several streams, so that only their mean says anything
  bool has_unseen_order = false;  // which is one reason to have no replay
  bool is_benchmarkers = false;   // its steps are the repeats of a library's benchmark
  nanos exit_start = never;       // its process's
  std::optional<quiet_steps> quiet =
      {};  // if so, `found` includes them, and its count is an estimate

  bool has_quiet_time() const {
    return quiet && quiet->mean > 0ns && !quiet->were_slowed && quiet->unexplained == 0ns;
  }
  interval whole() const;  // with its warm-up and its last step
};

// Where a kernel was launched from, for most of its time.
struct kernel_origin {
  user_line place;
  std::string library_call;
};

struct step_findings {
  std::vector<loop_summary> loops;  // the main one first
  std::vector<line_summary> lines;  // over the whole run, the costliest first
  std::size_t threads_in_lines = 0;
  std::map<string_id, kernel_origin> kernel_origins;
  std::vector<advice> suggestions;  // the best first
};

// The first pass counts repeats for it, and it takes part in the second.
class step_analysis {
 public:
  step_analysis(const run_index& run, const user_lines& lines,
                const std::vector<thread_repeats>& threads);
  step_analysis(const step_analysis&) = delete;
  step_analysis& operator=(const step_analysis&) = delete;

  // For each_slice().
  std::vector<slice_visitor> visitors();
  step_findings finish(const run_tables& tables, std::span<const timer_stops> timers) &&;

 private:
  struct followed_loop {
    step_counter steps;
    line_table lines;
    launch_mix launches;
  };

  struct followed_thread {
    line_table lines;
    interval when;  // the whole run for the first; for the others, while they use CUDA
  };

  loop_summary summarise(const loop& found, step_times times, const line_costs& costs) const;
  slow_step explain(const loop_summary& of, const line_costs& usual, const step_extent& step) const;
  std::vector<std::pair<loop_summary, line_costs>> summarise_loops();  // the main one first
  void add_whole_run(step_findings& findings);

  const run_index& run_;
  const user_lines& lines_;
  std::vector<loop> loops_;
  std::deque<followed_loop> followed_;
  std::deque<followed_thread> threads_;  // that of the main loop first
};

}  // namespace kerntime
