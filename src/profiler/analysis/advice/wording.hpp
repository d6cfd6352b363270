#pragma once

#include "analysis/advice/advice.hpp"
#include "analysis/advice/changes.hpp"

namespace kerntime {

struct advice_setting {
  u64 steps = 0;            // that the change's counts and times were taken from; 0 without a loop
  path_id around_loop = 0;  // a call that is known to hold the whole loop
  // What relies on a wait that the change takes out.
  const timer_stops* timer = nullptr;
  bool reads_events = false;
};

// The advice's kind, line and words, in the terms of the program's language and library.
advice advice_to_make(const code_change& made, const run_facts& run, const user_lines& lines,
                      const advice_setting& setting);

}  // namespace kerntime
