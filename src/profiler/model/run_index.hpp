#pragma once

#include <deque>

#include "model/gpu_launches.hpp"
#include "model/order_replay.hpp"
#include "model/tracing_costs.hpp"

namespace kerntime {

struct thread_index {
  u64 calls = 0;
  nanos first_call = never;
  interval last_call;
  nanos first_span = never;
  std::vector<interval> startups;
  std::vector<interval> unpacking;  // of a library's modules, between its calls
  nanos driving{};                  // spent in submitting and waiting
  u64 submissions = 0, submissions_with_lines = 0;
  // In a script: it submits work for the user's threads, as PyTorch's backward pass does.
  bool is_helper = false;
  bool ends_with_teardown = false;
  bool uses_mpi = false;
  bool ever_blocks = false;  // in a call that is a wait by name
  bool allocates_managed_memory = false;
  u32 device_fault = 0;  // the first that a call reported
};

// When the GPU did the work that was submitted in one window of a light recording.
struct window_on_gpu {
  nanos backlog_ends{};  // of untraced work, if the window's had to wait for some
  nanos last_ends{};
};

struct process_index {
  std::vector<window_on_gpu> window_work;  // by window
  interval_set gpu_unknown;                // work was submitted whose times were never recorded
  gpu_launches launched_on_gpu;
  u64 missing_ops = 0;
  u64 unfinished_ops = 0;

  nanos submission_cost{};  // the estimated cost of tracing one launch
};

// What waited for what, in each of a run's processes.
class run_order {
 public:
  run_order(const run_facts& run, bool for_timers) : run_(run), for_timers_(for_timers) {}

  // Give it each slice in turn.
  void advance(const slice& rows) {
    while (replays_.size() < run_.recorded.processes.size())
      replays_.emplace_back(run_, replays_.size(), for_timers_);
    for (order_replay& replay : replays_) replay.advance(rows, rows.span);
  }
  const order_replay& of(std::size_t process) const { return replays_[process]; }

 private:
  const run_facts& run_;
  bool for_timers_;
  std::deque<order_replay> replays_;
};

// What a first pass over a recording learns, and every part of the analysis needs.
class run_index : public run_facts {
 public:
  using visitor = std::function<void(const run_facts&, const slice&)>;

  // Each of `also` sees each slice of that pass, perhaps on another thread.
  explicit run_index(const slice_cursor& source, const std::vector<visitor>& also = {});
  run_index(const run_index&) = delete;
  run_index& operator=(const run_index&) = delete;

  const gpu_order& order_of(std::size_t process) const { return order_.of(process).order(); }
  bool is_whole(std::size_t process, interval window) const {
    return windows_of(process).covers(window) &&
           processes[process].gpu_unknown.touching(window).empty();
  }

  // Whether all that is missing from the window is work that was still running at the program's
  // end.
  bool lacks_only_unfinished_work(std::size_t process, interval window) const;

  // What tracing is thought to add to one call.
  nanos cost_of(call_role role, u32 process) const;

  const slice_cursor& slices;
  const tracing_costs costs;
  std::vector<process_index> processes;
  std::vector<thread_index> threads;
  std::optional<op_row> first_unfinished;

 private:
  class survey;

  run_order order_{*this, true};
};

}  // namespace kerntime
