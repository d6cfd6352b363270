#pragma once

#include "results/result_set.hpp"

namespace kerntime {

// Where a GPU variant's time puts the declared work. `moved` is what the counters saw one call
// move.
roofline_place place_on_roofline(const gpu_facts& gpu, const result& declared, const measurement& m,
                                 std::optional<double> moved);

}  // namespace kerntime
