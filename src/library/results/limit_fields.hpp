#pragma once

#include "cuda/peaks.hpp"
#include "results/json_fields.hpp"

// A kernel's limit has the same keys in a benchmark's result and in a run's report.
namespace kerntime {

void fields(is<kernel_limit> auto& k, auto f) {
  f("kernel", k.kernel), f("bound", k.bound), f("why_unknown", k.why_unknown), f("unit", k.unit);
  f("share_of_peak", k.share_of_peak), f("most_speedup", k.most_speedup), f("advice", k.advice);
  f("occupancy", k.occupancy), f("occupancy_cap", k.occupancy_cap), f("waves", k.waves),
      f("fills_card", k.fills_card);
  f("blocks", k.blocks), f("threads", k.threads), f("registers", k.registers),
      f("shared_bytes", k.shared_bytes), f("local_bytes", k.local_bytes);
  f("dram_bytes", k.dram_bytes), f("l2_hit_rate", k.l2_hit_rate),
      f("achieved_occupancy", k.achieved_occupancy);
  f("compute_share", k.compute_share), f("memory_share", k.memory_share),
      f("dram_share", k.dram_share);
  f("tensor_share", k.tensor_share), f("fp64_share", k.fp64_share), f("share_seen", k.share_seen);
}
void fields(is<roofline_place> auto& r, auto f) {
  f("bound", r.bound), f("share_of_roof", r.share_of_roof), f("flops_per_byte", r.flops_per_byte);
  f("math", r.math), f("math_from", r.math_from),
      f("peak_flops_per_second", r.peak_flops_per_second);
  f("traffic_ratio", r.traffic_ratio), f("summary", r.summary);
}

inline std::vector<std::string> names_of(limited_by /*any*/) {
  return {"", "memory", "compute", "latency", "too-small"};
}
inline std::vector<std::string> names_of(math_type /*any*/) {
  return {math_names.begin(), math_names.end()};
}

}  // namespace kerntime
