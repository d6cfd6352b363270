#pragma once

#include "model/run_facts.hpp"
#include "model/sites.hpp"

namespace kerntime {

// At its first use, a library such as cuBLAS unpacks and loads one module after another, and CUDA's
// calls show only the loading. This finds the host's time between such a load and the call that it
// is for, as long as the program makes no call that has a line and reads no clock.
class unpacking_finder {
 public:
  // Give it each of one thread's calls in turn.
  void add(const run_facts& run, const site_tree& sites, u32 thread, const call_row& call,
           std::vector<interval>& found);

 private:
  nanos last_return_ = never;  // unless a load has been seen
  std::vector<interval> gaps_;
};

}  // namespace kerntime
