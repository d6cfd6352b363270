#pragma once

#include "audit/find/discovery.hpp"

namespace kerntime {

// Gives an inferred timer its rows, if a line after each lap holds some constant divided by its
// reading, such as frames a second.
void find_rates_of_laps(const process_clues& clues, discovery& found);

}  // namespace kerntime
