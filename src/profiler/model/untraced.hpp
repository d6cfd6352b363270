#pragma once

#include "model/work_graph.hpp"

namespace kerntime {

// Takes tracing's estimated cost out of a graph. docs/measurements.md says how close that comes.
// A `lean` of 1 takes the costs at their most, and one of -1 at their least.
void take_out_tracing(work_graph& graph, const run_index& run, u32 process, int lean);

// How long those steps would take between a light recording's windows.
nanos length_when_quiet(work_graph graph, const run_index& run, u32 process, int lean);

// The host's time to replay a CUDA graph, untraced.
nanos graph_launch_time(const tracing_costs& costs, const process_row& process);

}  // namespace kerntime
