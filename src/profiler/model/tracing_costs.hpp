#pragma once

#include "recording/recording.hpp"

namespace kerntime {

// What tracing adds, of which CUPTI makes no record. A run's calibration gives these. The defaults
// stand in for one, and are from an H100 and an H200.
struct tracing_costs {
  bool is_measured = false;
  bool was_too_noisy = false;
  double doubt = 0.4;  // as a share of any of them

  // The host's speed drifts, so a launch's cost is a share of the run's own quick launches.
  double share_of_launch = 0.38;
  nanos largest_for_launch = 3us;
  // These are multiples of a launch's cost.
  double for_copy = 2.0;
  double for_other_call = 0.33;
  double left_when_quiet = 0.42;  // between a light recording's windows, since CUPTI stays attached

  nanos for_allocation = 0ns;  // or for a free
  double share_of_loading = 0.4;
  nanos largest_for_loading = 200us;

  nanos between_kernels = 250ns;
  nanos graph_launch = 3us;  // untraced, however large the graph
  nanos for_node_on_host = 1100ns;
  nanos for_node_on_gpu = 150ns;
  double ns_for_block = 0.06;

  // What a kernel of many short blocks most likely took longer, and the most that it could have.
  // The second is zero where it is not material.
  nanos likely_added_to(const op_kind& kind, nanos duration) const;
  nanos most_added_to(const op_kind& kind, nanos duration) const;
};

// The defaults, unless every probe of the host has a clear result.
tracing_costs costs_from(std::span<const calibration_row> calibration);

}  // namespace kerntime
