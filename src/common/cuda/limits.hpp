#pragma once

#include <string>

#include "cuda/counts.hpp"
#include "cuda/occupancy.hpp"
#include "kerntime/kernel_limit.hpp"

// The one rule for what limits a kernel, for recordings and benchmarks alike.
namespace kerntime {

// What follows from its launch alone. The caller names it.
kernel_limit limit_of(const launch_shape& launch, const multiprocessor_room& room,
                      u32 multiprocessors);

// Adds the counters' figures and their verdict, or else why there is none.
void add_counts(kernel_limit& limit, const counted_launch& counted);

// To follow "It has no verdict, since".
const char* doubt_text(count_doubt doubt);
// A whole sentence, with the remedy. Empty if the counters were had, or not asked for.
std::string how_to_get_counters(counter_state state);

// "limited by memory: the L2 cache is at 82% of its peak".
std::string verdict_text(const kernel_limit& limit);
// "It moves 1.07 GB, ..., and 48% of its L2 accesses hit."
std::string counts_text(const kernel_limit& limit);
// Whatever in its resources or its grid is worth a remark; often nothing.
std::string resources_text(const kernel_limit& limit);

}  // namespace kerntime
