#pragma once

#include "audit/timer_case.hpp"

namespace kerntime {

// A row for each printed line, if the timer goes through cases whose work differs. Otherwise none.
std::vector<sweep_row> sweep_of(const timer_case& timed);

}  // namespace kerntime
