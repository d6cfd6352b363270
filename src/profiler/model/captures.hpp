#pragma once

#include "model/run_facts.hpp"

namespace kerntime {

// Follows when some stream of a process is being captured into a graph.
class capture_tracker {
 public:
  // Give it each slice in turn. What it returns holds for the calls that belong to that slice.
  interval_set advance(const run_facts& run, const slice& rows, std::size_t process) {
    std::vector<interval> captures;
    for (const nanos start : std::exchange(open_, {})) captures.push_back({start, never});
    if (!run.has_role(call_role::begin_capture)) return {};
    for (const u32 t : run.threads_of(process)) {
      for (const call_row& call : starting_in(rows.threads[t].calls, rows.span)) {
        if (run.role(call) == call_role::begin_capture && run.kind(call).status == 0)
          captures.push_back({call.start, never});
        if (run.role(call) != call_role::end_capture) continue;
        const auto open = std::find_if(captures.rbegin(), captures.rend(), [&](interval c) {
          return c.end == never && c.start < call.start;
        });
        if (open != captures.rend()) open->end = call.end();
      }
    }
    for (const interval capture : captures) {
      if (capture.end == never) open_.push_back(capture.start);
    }
    return interval_set(std::move(captures));
  }

 private:
  std::vector<nanos> open_;
};

}  // namespace kerntime
