// What limits a kernel. docs/limits.md explains each figure. Shares run from 0 to 1.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "kerntime/math_type.hpp"

namespace kerntime {

enum class limited_by { unknown, memory, compute, latency, too_small };

struct kernel_limit {
  std::string kernel;  // empty if there is none

  // These need no counters.
  std::size_t blocks = 0;
  std::size_t threads = 0;  // in a block
  std::size_t registers = 0;
  std::size_t shared_bytes = 0;
  std::optional<std::size_t> local_bytes;  // of each thread, for spills and indexed arrays
  std::optional<double> occupancy;         // the most that its resources allow
  std::string occupancy_cap;               // "registers", "shared-memory" or "block-size"
  std::optional<double> waves;
  std::optional<bool> fills_card;

  // These come from counters.
  limited_by bound = limited_by::unknown;
  std::string why_unknown;
  std::string unit;  // the busiest, whose share of its peak follows
  std::optional<double> share_of_peak;
  std::optional<double> most_speedup;  // with the same traffic to memory and the same instructions
  std::string advice;
  std::optional<double> compute_share;
  std::optional<double> memory_share;  // of the busiest of the memory and its caches
  std::optional<double> dram_share;
  std::optional<double> tensor_share;
  std::optional<double> fp64_share;
  std::optional<double> dram_bytes;  // in one call
  std::optional<double> l2_hit_rate;
  std::optional<double> achieved_occupancy;
  std::optional<double> share_seen;  // of a long launch, whose bytes are scaled up from that part
};

// Where the declared bytes and FLOPs put a measurement on its card's roofline.
struct roofline_place {
  math_type math = math_type::unknown;
  std::string math_from;  // "declared" or "counters"
  std::optional<double> flops_per_byte;
  std::optional<double> peak_flops_per_second;
  limited_by bound = limited_by::unknown;  // which roof is above it
  std::optional<double> share_of_roof;
  std::optional<double> traffic_ratio;  // bytes moved, by the counters, over bytes declared
  std::string summary;                  // empty if nothing was declared
};

}  // namespace kerntime
