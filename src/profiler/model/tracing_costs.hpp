#pragma once

#include "recording/recording.hpp"

namespace kerntime {

inline constexpr nanos lag_in_a_graph = 80ns;  // the pause between two nodes, untraced

// Tracing's cost for a node lies in the pause before it, as far as that goes.
constexpr nanos part_in_pause(nanos cost, nanos pause) {
  return std::clamp(pause - lag_in_a_graph, 0ns, cost);
}

// What tracing adds, of which CUPTI makes no record. A run's calibration gives these. The defaults
// stand in for one, and are from an H100 and an H200.
struct tracing_costs {
  // A busy host spoils its own probes, but not the GPU's.
  bool host_is_measured = false, gpu_is_measured = false;
  double host_doubt = 0.4, gpu_doubt = 0.4;  // as a share of any of those costs

  // The host's speed drifts, so a launch's cost is a share of the run's own quick launches.
  double share_of_launch = 0.36;
  nanos largest_for_launch = 3us;
  // These are multiples of a launch's cost.
  double for_copy = 2.0;
  double for_other_call = 0.4;
  nanos graph_launch = 4us;  // untraced, however large the graph
  nanos for_node_on_host = 1400ns;

  nanos between_kernels = 300ns;
  nanos for_node_on_gpu = 230ns;
  double ns_for_block = 0.066;

  // No probe gives these. A process's first launch is not like any later one, and CUPTI is busy
  // for a while after a light recording's window has closed.
  static constexpr double share_of_loading = 0.5, doubt_of_loading = 0.25;
  static constexpr nanos largest_for_loading = 250us;
  static constexpr double left_when_quiet = 0.3;  // of a call's cost, since CUPTI stays attached

  // What a kernel of many short blocks most likely took longer, and the most that it could have.
  // The second is zero where it is not material.
  nanos likely_added_to(const op_kind& kind, nanos duration) const;
  nanos most_added_to(const op_kind& kind, nanos duration) const;
  // The part of a node's cost that is not in the pause before it.
  nanos likely_added_to_node(nanos duration, nanos pause) const;
};

// The defaults stay where a probe has no clear result.
tracing_costs costs_from(std::span<const calibration_row> calibration);

}  // namespace kerntime
