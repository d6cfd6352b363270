#pragma once

#include <optional>

#include "audit/find/series.hpp"

namespace kerntime {

struct printed_figure {
  std::size_t line;
  std::string digits;
};

// Weak evidence that a doubtful pair of reads is a timer: a line that shows its last reading with
// no unit, the bandwidth of the copies inside it, or its ratio to another reading.
std::optional<printed_figure> corroborating_figure(const process_clues& clues, const lap& last,
                                                   const std::vector<nanos>& other_readings);

}  // namespace kerntime
