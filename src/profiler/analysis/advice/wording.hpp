#pragma once

#include "analysis/advice/advice.hpp"
#include "analysis/advice/changes.hpp"

namespace kerntime {

// The advice's kind, line and words, in the terms of the program's language and library.
// `steps` is how many the change's counts and times were taken from, and 0 without a loop.
advice advice_to_make(const code_change& made, const run_facts& run, const user_lines& lines,
                      u64 steps);

}  // namespace kerntime
