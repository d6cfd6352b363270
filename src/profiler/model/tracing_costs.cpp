#include "model/tracing_costs.hpp"

namespace kerntime {
namespace {

// A program's calls are not the probes', so no calibration is surer than this.
constexpr double least_doubt = 0.25;
// A program's launches find colder caches than the probe's do.
constexpr double most_over_probe = 1.6;

nanos added_by_blocks(const op_kind& kind, nanos duration, double ns_for_block) {
  // Blocks of one warp are limited by how fast the GPU can start them, which hides the cost.
  if (u64{kind.block_x} * kind.block_y * kind.block_z <= 32) return 0ns;
  return std::min(rounded_nanos(ns_for_block * static_cast<double>(kind.blocks())), duration / 10);
}

// For one repeat, in nanoseconds.
struct probe_result {
  double untraced = 0, traced = 0, doubt = 0;

  double added() const { return std::max(traced - untraced, 0.0); }
};

probe_result result_of(std::span<const calibration_row> calibration, tracing_probe which) {
  const auto row = std::ranges::find(calibration, which, &calibration_row::which);
  if (row == calibration.end()) return {};
  const auto each = [&](nanos time) { return as_double(time) / static_cast<double>(row->repeats); };
  return {each(row->untraced), each(row->traced), each(row->doubt)};
}

}  // namespace

nanos tracing_costs::likely_added_to(const op_kind& kind, nanos duration) const {
  return added_by_blocks(kind, duration, ns_for_block);
}

nanos tracing_costs::most_added_to(const op_kind& kind, nanos duration) const {
  constexpr double material_share = 0.02, most_over_likely = 1.65;
  constexpr u64 fewest_blocks = 8192;
  const nanos bound = added_by_blocks(kind, duration, most_over_likely * ns_for_block);
  return kind.blocks() >= fewest_blocks && ratio(bound, duration) >= material_share ? bound : 0ns;
}

tracing_costs costs_from(std::span<const calibration_row> calibration) {
  using enum tracing_probe;
  const auto of = [&](tracing_probe which) { return result_of(calibration, which); };
  tracing_costs costs;
  const double for_launch = of(launch).added();
  // On a busy machine, the defaults are the better guess.
  if (of(launch).doubt >= costs.doubt * for_launch || of(quick_launch).traced <= for_launch) {
    costs.was_too_noisy = !calibration.empty();
    return costs;
  }
  costs.is_measured = true;
  costs.doubt = std::max(of(launch).doubt / for_launch, least_doubt);
  costs.share_of_launch = for_launch / of(quick_launch).traced;
  costs.largest_for_launch = rounded_nanos(most_over_probe * for_launch);

  const auto take = [&](tracing_probe which, auto use) {
    const probe_result found = of(which);
    // A cost that is lost in the noise is still known to be small.
    if (found.traced > 0 && found.doubt < std::max(found.added(), found.traced / 20)) use(found);
  };
  take(small_copy, [&](auto& found) { costs.for_copy = found.added() / for_launch; });
  take(idle_wait, [&](auto& found) { costs.for_other_call = found.added() / for_launch; });
  take(quiet_launch,
       [&](auto& found) { costs.left_when_quiet = std::min(found.added() / for_launch, 1.0); });
  take(first_launch, [&](auto& found) {
    costs.share_of_loading = found.added() / found.traced;
    costs.largest_for_loading = rounded_nanos(most_over_probe * found.added());
  });
  take(allocation, [&](auto& found) { costs.for_allocation = rounded_nanos(found.added() / 2); });
  take(queued_kernel, [&](auto& found) { costs.between_kernels = rounded_nanos(found.added()); });
  take(graph_node, [&](auto& found) { costs.for_node_on_gpu = rounded_nanos(found.added()); });
  take(block, [&](auto& found) { costs.ns_for_block = found.added(); });
  take(tracing_probe::graph_launch, [&](auto& found) {
    costs.graph_launch =
        std::ranges::find(calibration, graph_launch, &calibration_row::which)->untraced;
    costs.for_node_on_host = rounded_nanos(found.added());
  });
  return costs;
}

}  // namespace kerntime
