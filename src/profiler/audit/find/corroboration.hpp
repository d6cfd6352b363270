#pragma once

#include <optional>
#include "audit/find/printed_numbers.hpp"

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

// How far a printed figure that was worked out from this reading may be from its exact value.
double slack_of(const printed_number& number, nanos reading);

}  // namespace kerntime
