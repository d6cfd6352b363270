#pragma once

#include "analysis/steps/repeats.hpp"

namespace kerntime {

// The main loop, and then up to two that run at other times. With no loop, one that has no mark;
// with no GPU work, none. docs/steps.md gives the rules.
std::vector<loop> choose_loops(const run_facts& run, const user_lines& lines,
                               const std::vector<thread_repeats>& threads);

// Of the threads that submit work in a script, those that show no line of it.
bool is_helper(const run_facts& run, const std::vector<thread_repeats>& threads, u32 thread);

}  // namespace kerntime
