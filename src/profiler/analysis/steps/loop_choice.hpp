#pragma once

#include "analysis/steps/repeats.hpp"
#include "model/run_index.hpp"

namespace kerntime {

// The main loop, and then up to two that run at other times. With no loop, one that has no mark;
// with no GPU work, none. docs/steps.md gives the rules.
std::vector<loop> choose_loops(const run_index& run, const user_lines& lines,
                               const std::vector<thread_repeats>& threads);

}  // namespace kerntime
