#pragma once

#include <vector>

#include "recording/records.hpp"

namespace kerntime {

class run_index;
struct process_index;

// Where a process's work was launched by the GPU itself, so that its calls do not account for it.
struct gpu_launches {
  std::vector<interval> stretches;     // from each such launch until its stream moved on
  const op_kind* parent = nullptr;     // the first kernel that can launch others
  const op_kind* in_a_loop = nullptr;  // the first that a graph's loop or branch launched
  nanos last_in_a_loop{};
};

gpu_launches find_gpu_launches(const run_index& run, const process_index& process);

}  // namespace kerntime
