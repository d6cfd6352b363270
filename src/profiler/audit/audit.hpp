#pragma once

#include <memory>

#include "audit/find/enclosed_calls.hpp"
#include "audit/timer.hpp"
#include "model/sites.hpp"
#include "model/slice_index.hpp"

namespace kerntime {

struct audit_result {
  std::vector<timer> timers;  // the wrong ones first, then in order of time
  std::vector<file_and_line> unpaired_reads;
};

// Finds the program's own timers, measures what they held, and judges them.
class timer_audit {
 public:
  timer_audit(const run_index& run, const enclosed_calls& calls);
  timer_audit(const timer_audit&) = delete;
  timer_audit& operator=(const timer_audit&) = delete;
  ~timer_audit();

  // Give it every slice.
  void add(const slice_index& part);
  audit_result finish() &&;

 private:
  class process_audit;

  const run_index& run_;
  site_tree sites_;
  std::set<file_and_line> unpaired_;
  std::vector<std::unique_ptr<process_audit>> processes_;
};

}  // namespace kerntime
