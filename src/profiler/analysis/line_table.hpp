#pragma once

#include <unordered_map>

#include "analysis/steps/step_counter.hpp"
#include "model/work_graph.hpp"

// What each of the user's lines cost.
namespace kerntime {

struct line_cost {
  u64 launches = 0, copies = 0, allocations = 0, waits = 0;
  nanos host{};      // in its CUDA calls and its own code
  nanos unplaced{};  // the part of that which lies somewhere between it and the next CUDA call
  nanos gpu_work{};
  nanos gpu_idle{};

  line_cost& operator+=(const line_cost& other);
};

// What is known of the host code between two calls.
struct gap_account {
  u64 count = 0;
  line_cost cost;                    // with the work that helper threads submitted meanwhile
  std::map<path_id, nanos> samples;  // under 0 where the stack could not be read

  nanos sampled() const;
  // Whether there are enough samples to go by.
  bool is_sampled() const;
};

struct line_costs {
  std::vector<line_cost> by_path;
  std::map<gap_place, gap_account> gaps;
  std::map<std::pair<string_id, stack_id>, nanos> by_kernel_and_stack;
};

// Adds up the lines of one thread and its helpers. Give it each slice in turn.
class line_table {
 public:
  line_table(const run_index& run, const user_lines& lines, u32 thread, std::vector<u32> helpers);

  // It counts the host's and the idle time in `part.elapsed`, and the calls in `part.submitted`.
  void add(const slice_index& rows, const step_extent& part);
  line_costs finish() &&;

 private:
  void add_time(line_cost& to, interval when) const;
  void add_call(line_cost& to, const thread_rows& thread, std::size_t index);
  void add_gap(nanos until);
  void close_gap(path_id next);
  void share_out(gap_place place, const gap_account& gap);

  const run_index& run_;
  const user_lines& lines_;
  u32 thread_;
  std::vector<u32> helpers_;
  line_costs costs_;

  const slice_index* rows_ = nullptr;
  step_extent part_;
  bool is_whole_ = false;  // that part was all recorded
  path_id last_path_ = 0;
  nanos gap_start_{}, helped_until_{};
  gap_account open_;
  gap_place last_place_;
  gap_account* last_gap_ = nullptr;
  std::pair<std::pair<string_id, stack_id>, nanos*> last_kernel_{};
};

// Host code that takes longer than this between two calls is more than the making of the second.
nanos longest_dispatch(const process_row& process);

}  // namespace kerntime
