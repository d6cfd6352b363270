#pragma once

#include <functional>

#include "audit/find/explanation.hpp"

namespace kerntime {

// A printed number, and the series that produced it.
struct match {
  static constexpr u64 most_positions = 1024;

  std::size_t line = 0;
  u64 shape = 0;  // of the line, and the number's position in it
  printed_number number;
  std::size_t candidate = 0;
  explanation how;
  double odds = 0;            // that this is no coincidence
  bool follows_stop = false;  // no lap of any series ended in between
  bool in_doubt = false;      // a series that encloses other work explains it about as well
  bool was_tried = false;

  std::pair<std::size_t, u64> place() const { return {line, shape}; }
  u64 first_of_its_line() const { return shape - shape % most_positions; }
  bool has_wrong_unit() const { return number.unit_ns > 0 && number.unit_ns != how.unit_ns; }
};

struct matched_output {
  std::vector<match> matches;  // in order of their lines
  std::set<site_id> timestamp_sites;
  u64 lines_skipped = 0;
  bool skipped_new_shape = false;  // so not only further lines of kinds that were searched
  bool interrupted = false;
};

// Finds the numbers in a process's output that come from its clock reads and event pairs.
matched_output match_output(const process_clues& clues, const std::vector<series>& candidates,
                            const std::vector<read_sequence>& sequences,
                            const std::function<bool()>& should_stop);

}  // namespace kerntime
