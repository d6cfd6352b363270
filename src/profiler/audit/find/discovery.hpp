#pragma once

#include "audit/find/matching.hpp"

namespace kerntime {

// A line of output that is the first to show some of a timer's laps.
struct printed_row {
  std::string_view line;
  statistic of;
  u64 repeats;
};

// A timer that has been found but not yet judged.
struct found_timer {
  clock_kind clock;
  site_id start = 0;
  site_id stop = 0;
  bool in_doubt = false;
  bool partial = false;
  std::vector<lap> laps;
  std::vector<bool> shown;      // by lap: whether a printed number depends on it
  std::vector<u32> row_of_lap;  // where printed
  std::vector<printed_row> rows;

  // These are unset for an inferred timer.
  std::string line;
  printed_number number;
  explanation how;
  u64 numbers_printed = 0;
  std::vector<lap> unmatched_laps = {};  // as of a warm-up. They are counted, but not judged.

  // In bytes a second. These are set only if the first is the higher.
  double printed_rate = 0;
  double peak_rate = 0;

  bool is_inferred() const { return line.empty(); }
  bool is_unprinted() const { return rows.empty(); }  // even as a rate
};

struct discovery {
  std::vector<found_timer> timers;
  // By line: what of it must be kept to find the same timers again. Empty for all of it.
  std::map<std::size_t, std::string> matched_lines;
  std::set<site_id> timestamp_sites;
  std::set<site_id> unpaired_sites;  // which may be a timer's, but are in none
  u64 lines_skipped = 0;
  bool search_unfinished = false;  // so that timers may be missing
};

// Works out which of a process's clock reads and events form timers.
discovery discover_timers(const process_clues& clues,
                          const std::function<bool()>& should_stop = {});

}  // namespace kerntime
