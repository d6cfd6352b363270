#pragma once

#include <vector>

#include "model/run_facts.hpp"
#include "recording/slice_cursor.hpp"

namespace kerntime {

// Where a process's work was launched by the GPU itself, so that its calls do not account for it.
struct gpu_launches {
  std::vector<interval> stretches;     // from each such launch until its stream moved on
  const op_kind* parent = nullptr;     // the first kernel that can launch others
  const op_kind* in_a_loop = nullptr;  // the first that a graph's loop or branch launched
  nanos last_in_a_loop{};
};

// By process. Only a run that has such work takes passes of its own.
std::vector<gpu_launches> find_gpu_launches(const run_facts& run, const slice_cursor& slices);

}  // namespace kerntime
