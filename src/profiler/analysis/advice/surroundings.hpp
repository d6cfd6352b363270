#pragma once

#include "analysis/advice/wording.hpp"

// What lies around a loop, and bears on the advice that it gets.
namespace kerntime {

// A function that all of a step's calls come from may be the step, or hold the loop. It holds the
// loop if it also has a line that the steps do not run.
path_id call_around(const loop& found, const user_lines& lines, const line_costs& costs);

// Whether the steps are the repeats of a library's benchmark or tuner, as of Triton's do_bench.
bool is_timed_by_library(const run_facts& run, const user_lines& lines, const work_graph& graph);

// A timer relies on one line's waits if it stops, or its events are read, around most of them.
void find_reliance(const std::vector<std::vector<interval>>& around_waits,
                   std::span<const timer_stops> timers, const run_facts& run,
                   const work_graph& graph, advice_setting& into);

}  // namespace kerntime
