#pragma once

#include "collect/spooled_process.hpp"

namespace kerntime {

// Moves what CUPTI timed onto the run's clock, and gives each op and overhead to its thread.
// Each thread's calls must be in order.
void link_gpu_work(spooled_process& spooled, const recording& recorded);

}  // namespace kerntime
