#pragma once

#include "audit/find/series.hpp"

namespace kerntime {

// Whether the machine code of a lap's stop follows that of its start directly.
bool has_no_code_inside(const recording& recorded, const lap& timed);

}  // namespace kerntime
