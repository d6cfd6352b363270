#include "model/tracing_costs.hpp"

namespace kerntime {
namespace {

// A program's calls are not the probes', so no calibration is surer than this.
constexpr double least_host_doubt = 0.25, calibrated_gpu_doubt = 0.15;
// A program's launches find colder caches than the probe's do.
constexpr double most_over_probe = 1.6;
// A probe times a launch from outside. A recording lacks what comes before and after the callbacks.
constexpr double recorded_part_of_launch = 0.92;

nanos added_by_blocks(const op_kind& kind, nanos duration, double ns_for_block) {
  // Blocks of one warp are limited by how fast the GPU can start them, which hides the cost.
  if (u64{kind.block_x} * kind.block_y * kind.block_z <= 32) return 0ns;
  return std::min(rounded_nanos(ns_for_block * static_cast<double>(kind.blocks())), duration / 10);
}

// For one repeat, in nanoseconds.
struct probe_result {
  double untraced = 0, traced = 0, doubt = 0, repeats = 1;

  double added() const { return std::max(traced - untraced, 0.0); }
  // A cost that is lost in little noise is still known to be small.
  bool is_clear() const { return traced > 0 && doubt < std::max(added() / 2, traced / 50); }
};

probe_result result_of(std::span<const calibration_row> calibration, tracing_probe which) {
  const auto row = std::ranges::find(calibration, which, &calibration_row::which);
  if (row == calibration.end()) return {};
  const auto each = [&](nanos time) { return as_double(time) / static_cast<double>(row->repeats); };
  return {each(row->untraced), each(row->traced), each(row->doubt),
          static_cast<double>(row->repeats)};
}

void take_host_costs(std::span<const calibration_row> calibration, tracing_costs& costs) {
  const auto of = [&](tracing_probe which) { return result_of(calibration, which); };
  const probe_result launch = of(tracing_probe::launch), quick = of(tracing_probe::quick_launch),
                     copy = of(tracing_probe::small_copy), wait = of(tracing_probe::idle_wait),
                     graph = of(tracing_probe::graph_launch);
  // On a busy machine, the defaults are the better guess.
  if (launch.doubt >= costs.host_doubt * launch.added() || quick.traced <= launch.added()) return;
  if (!copy.is_clear() || !wait.is_clear() || !graph.is_clear()) return;
  costs.host_is_measured = true;
  costs.host_doubt = std::max(launch.doubt / launch.added(), least_host_doubt);
  costs.share_of_launch = launch.added() / (recorded_part_of_launch * quick.traced);
  costs.largest_for_launch = rounded_nanos(most_over_probe * launch.added());
  costs.for_copy = copy.added() / launch.added();
  costs.for_other_call = wait.added() / launch.added();
  costs.graph_launch = rounded_nanos(graph.untraced * graph.repeats);
  costs.for_node_on_host = rounded_nanos(graph.added());
}

void take_gpu_costs(std::span<const calibration_row> calibration, tracing_costs& costs) {
  const probe_result kernel = result_of(calibration, tracing_probe::queued_kernel),
                     node = result_of(calibration, tracing_probe::graph_node),
                     block = result_of(calibration, tracing_probe::block);
  if (!kernel.is_clear() || !node.is_clear() || !block.is_clear()) return;
  costs.gpu_is_measured = true;
  costs.gpu_doubt = calibrated_gpu_doubt;
  costs.between_kernels = rounded_nanos(kernel.added());
  costs.for_node_on_gpu = rounded_nanos(node.added());
  costs.ns_for_block = block.added();
}

}  // namespace

nanos tracing_costs::likely_added_to(const op_kind& kind, nanos duration) const {
  return added_by_blocks(kind, duration, ns_for_block);
}

nanos tracing_costs::likely_added_to_node(nanos duration, nanos pause) const {
  return std::min(for_node_on_gpu - part_in_pause(for_node_on_gpu, pause),
                  std::max(duration / 2, 0ns));
}

nanos tracing_costs::most_added_to(const op_kind& kind, nanos duration) const {
  constexpr double material_share = 0.02, most_over_likely = 1.65;
  constexpr u64 fewest_blocks = 8192;
  const nanos bound = added_by_blocks(kind, duration, most_over_likely * ns_for_block);
  return kind.blocks() >= fewest_blocks && ratio(bound, duration) >= material_share ? bound : 0ns;
}

tracing_costs costs_from(std::span<const calibration_row> calibration) {
  tracing_costs costs;
  take_host_costs(calibration, costs);
  take_gpu_costs(calibration, costs);
  return costs;
}

}  // namespace kerntime
