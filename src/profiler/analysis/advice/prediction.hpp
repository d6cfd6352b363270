#pragma once

#include "analysis/advice/what_if.hpp"
#include "analysis/program_steps.hpp"

namespace kerntime {

// Replays some of a loop's steady steps, as they would be untraced and after each change. It fills
// in `steps.replayed`, unless those steps cannot be replayed.
std::vector<advice> predict(const run_index& run, const user_lines& lines, const line_costs& costs,
                            std::span<const kernel_summary> kernels,
                            std::span<const timer_stops> timers, loop_summary& steps);

}  // namespace kerntime
