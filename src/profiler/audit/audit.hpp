#pragma once

#include "audit/timer.hpp"
#include "model/host_timeline.hpp"

namespace kerntime {

// The program's own timers and what is wrong with them: the wrong ones first, then in order of
// time.
std::vector<timer> audit_timers(const run_index& run, const std::vector<host_timeline>& timelines);

using timer_ends = std::pair<source_location, source_location>;

// Drops the program's output, except for the lines that hold a timer's reading. Of the first other
// line after each clock read only the time stays, which helps to pair reads. Reads that were only
// timestamps go too, since the lines that showed this do. Gives the timers that it found. Once
// `should_stop` says so, the rest of the output is dropped unsearched, and the recording says that.
std::vector<timer_ends> keep_only_timer_lines(recording& recorded,
                                              const std::function<bool()>& should_stop = {});

}  // namespace kerntime
