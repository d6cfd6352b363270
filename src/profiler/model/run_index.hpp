#pragma once

#include <memory>

#include "base/interval_set.hpp"
#include "cuda/call_roles.hpp"
#include "model/gpu_launches.hpp"
#include "recording/recording.hpp"

namespace kerntime {

// When a GPU was at work. Copies include memsets and managed-memory migration.
struct gpu_busy {
  interval_set kernels;
  interval_set copies;
  interval_set copies_alone;  // while no kernel ran

  nanos overlap(interval window) const {
    return kernels.overlap(window) + copies_alone.overlap(window);
  }
};

struct process_index {
  std::vector<u32> threads;
  gpu_busy busy;
  interval_set page_faults;  // managed memory holding up a kernel or the host
  interval_set recorded;
  interval_set captures;     // while some stream was being captured into a graph
  interval_set gpu_unknown;  // work was submitted whose times were never recorded
  gpu_launches launched_on_gpu;
  u64 missing_ops = 0;
  u64 unfinished_ops = 0;

  // The estimated cost of tracing one call that submits work, and one that does not.
  nanos submission_cost{};
  nanos call_cost{};

  bool is_whole(interval window) const {
    return recorded.covers(window) && gpu_unknown.touching(window).empty();
  }
};

class gpu_order;

// A recording, with what every part of the analysis derives from it.
class run_index {
 public:
  explicit run_index(const recording& source);

  const call_kind& kind(const call_row& call) const { return recorded.call_kinds[call.kind]; }
  const op_kind& kind(const op_row& op) const { return recorded.op_kinds[op.kind]; }
  call_role role(const call_row& call) const { return roles_[call.kind]; }
  const std::string& string(string_id id) const { return recorded.strings[id]; }
  const process_index& process_of(const thread_record& thread) const {
    return processes[thread.info.process];
  }
  const process_row& info_of(const thread_record& thread) const {
    return recorded.processes[thread.info.process].info;
  }

  // What waited for what. It is worked out when it is first asked for.
  const gpu_order& order_of(const process_index& process) const;

  // Over all processes.
  const gpu_busy& busy() const {
    return only_busy_process_ != nullptr ? only_busy_process_->busy : all_busy_;
  }

  const recording& recorded;
  std::vector<process_index> processes;

 private:
  void index_process(std::size_t number);
  void find_gaps(std::size_t number);
  void estimate_tracing_cost(process_index& process) const;
  void combine_busy_times();

  std::vector<call_role> roles_;
  mutable std::vector<std::shared_ptr<const gpu_order>> orders_;
  gpu_busy all_busy_;
  const process_index* only_busy_process_ = nullptr;
};

}  // namespace kerntime
