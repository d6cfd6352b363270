#pragma once

#include "audit/find/matching.hpp"

namespace kerntime {

// Notes the reads that only stamp a log's lines, and takes their numbers out of the matches.
void set_aside_timestamps(matched_output& found, const process_clues& clues,
                          const std::vector<series>& candidates,
                          const std::vector<read_sequence>& sequences);

}  // namespace kerntime
