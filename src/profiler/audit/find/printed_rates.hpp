#pragma once

#include "audit/find/discovery.hpp"

namespace kerntime {

// Gives each timer the highest bandwidth that was printed for it, if the GPU's memory cannot
// deliver that. Only the figure is kept of its line.
void find_rates_past_peak(const process_clues& clues, discovery& found);

}  // namespace kerntime
