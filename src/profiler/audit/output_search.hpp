#pragma once

#include "audit/find/discovery.hpp"
#include "model/source_location.hpp"

namespace kerntime {

// What a recording must keep of a process's output, to find the same timers again.
struct kept_output {
  // Those that hold a timer's reading. Of the first other line after each clock read only the time
  // stays, which helps to pair reads.
  std::vector<std::pair<nanos, std::string>> lines;
  std::vector<timestamp_row> timestamps;  // since the lines that showed this are dropped
  search_row search;
  std::vector<std::pair<source_location, source_location>> timers;  // their starts and stops
};

// Once `should_stop` says so, the rest of the output is dropped unsearched.
kept_output search_output(const process_clues& clues,
                          const std::function<bool()>& should_stop = {});

}  // namespace kerntime
