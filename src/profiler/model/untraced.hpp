#pragma once

#include "model/work_graph.hpp"

namespace kerntime {

// Takes tracing's estimated cost out of a graph. docs/measurements.md says how close that comes.
// `factor` scales the cost of each call.
void take_out_tracing(work_graph& graph, const run_index& run, u32 process, double factor);

// The factor with which a replay of the time between a light recording's windows comes closest to
// `measured`, and how long that replay is.
struct cost_fit {
  double factor = 1;
  nanos quiet_length = never;
};
cost_fit fit_to_quiet_steps(const work_graph& graph, const run_index& run, u32 process,
                            nanos measured);

// What replaying a CUDA graph takes, untraced: the host's time, and the pause between two nodes.
nanos graph_launch_time(const work_graph& graph, const process_row& process);
inline constexpr nanos lag_in_a_graph = 80ns;

}  // namespace kerntime
