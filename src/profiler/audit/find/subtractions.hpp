#pragma once

#include "audit/find/series.hpp"

namespace kerntime {

// A read from which its line subtracts a variable, as in "time() - end", and the reads of the same
// function that set that variable. A loop often has two: one before it, and one at its end.
// A stopwatch's stop() counts as subtracting what its start() set.
struct subtraction {
  std::set<site_id> starts;
  std::set<site_id> only_starts;  // the others are the stops of earlier timers too
  series paired;                  // its start is that of its first lap
};

// Only those whose variable is set afresh for each lap, and whose laps hold no read of that
// function that is put to some unknown use, since that could have set the variable too.
std::vector<subtraction> find_subtractions(const read_sequence& sequence, const site_tree& sites);

// Whether a later line subtracts from one of them, as "end - start" does after "end = time()".
bool is_subtracted_from(site_id frame, std::span<const std::string> variables,
                        const site_tree& sites);

}  // namespace kerntime
