#pragma once

#include <set>

#include "analysis/kernel_table.hpp"
#include "analysis/line_table.hpp"

// The changes that a programmer could make, each as an edit of a graph.
namespace kerntime {

enum class cause : u8 { wait, allocation, pageable, overlap, compiling, launches, host, kernel };

// One place where a cause shows: a line or, in a recording without lines, a call's name.
struct culprit {
  path_id path = 0;
  string_id call = 0;
  path_id until = 0;  // for host code that lies somewhere between `path` and this
  stack_id stack = 0;
  nanos time{};
  u64 count = 0;
  u64 bytes = 0;
  bool reads_back = false;
};

struct code_change {
  cause what = cause::wait;
  std::vector<culprit> culprits;  // the likeliest first
  string_id kernel = 0;
  const kernel_limit* limit = nullptr;  // of that kernel, if the counters gave it a verdict
  double pinned_speed = 0;              // in bytes a second
  bool is_speed_assumed = false;
  bool may_guard = false;  // a wait may be needed in part
};

class change_maker {
 public:
  // `costs` are those of the steps that the graph is taken from.
  change_maker(const run_index& run, const user_lines& lines, const loop& of,
               const line_costs& costs, const work_graph& graph);

  // With every place where that cause shows, which may be none.
  code_change widest(cause what) const;
  // With no culprit if no kernel is most of the GPU's work, or if that is no news.
  code_change dominant_kernel(std::span<const kernel_summary> kernels) const;
  // For each culprit: from the submission before each of its waits to the one after it.
  std::vector<std::vector<interval>> around_waits(const code_change& made) const;
  void apply(const code_change& made, work_graph& graph) const;

 private:
  // What host code between two calls is, beyond a library making the next.
  struct own_work {
    double share = 0;
    path_id line = 0;
  };

  using culprit_key = std::pair<line_id, string_id>;

  const call_kind& kind_of(const call_node& call) const {
    return run_.recorded.call_kinds[call.kind];
  }
  const op_kind& kind_of(const op_node& op) const { return run_.recorded.op_kinds[op.kind]; }
  const op_kind* transfer_of(const call_node& call) const;
  void find_own_work(const line_costs& costs);
  void find_needless_waits(u32 process);
  const op_kind* copy_finished_by(const call_node& wait) const;
  bool waits_may_guard() const;
  void find_compiling();
  void find_library_calls();
  nanos own_work_before(u32 call) const;
  std::optional<culprit> culprit_at(cause what, u32 index) const;
  culprit_key key_of(const culprit& one) const;
  bool is_real(cause what, const culprit& all, u64 releases) const;
  void find_pinned_speed(code_change& made) const;
  void replay_as_graph(work_graph& graph) const;
  void edit(const code_change& made, u32 index, work_graph& graph) const;

  const run_index& run_;
  const user_lines& lines_;
  const process_record& process_;
  const work_graph& graph_;
  bool is_loop_;
  std::map<gap_place, own_work> own_work_;
  std::set<path_id> starts_library_;
  std::vector<bool> is_needless_, is_compiling_;  // by call
};

}  // namespace kerntime
