#pragma once

#include "audit/find/matching.hpp"

// Numbers that are too short to prove anything alone may do so together.
namespace kerntime {

// Some of the numbers that one print statement gave in one place, each with its row.
struct printed_column {
  std::vector<std::pair<std::size_t, match>> cells;
  std::size_t rows = 0;
  nanos last_printed{};
};

struct column_match {
  std::vector<match> matches;
  double odds = 0;  // that they are no coincidence, if the program prints that series
};

// Explains a column's cells as one series' laps in turn, or as statistics of its loops in turn.
column_match explain_column(const printed_column& column, explainer& source,
                            std::span<const output_line> lines);

// A closing table may repeat times that were printed before. Their own laps are taken by then, so
// its cells fall to some longer pair of reads that reads the same.
void drop_repeated_times(std::vector<match>& matches, const std::vector<series>& candidates);

// A timer with two starts has a candidate for each, and one for both. That one gets what it can.
void move_to_whole_timers(std::vector<match>& matches, const std::vector<series>& candidates);

// The odds for numbers that are the same statistic of several loops, among so many numbers.
double odds_of_several_loops(std::span<const match> alike, std::size_t numbers);

}  // namespace kerntime
