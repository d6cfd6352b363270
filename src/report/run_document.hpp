#pragma once

#include "analysis/summary.hpp"
#include "report/document.hpp"

namespace kerntime {

struct report_detail {
  bool all_rows = false;
  const recording* launches_of = nullptr;  // must outlive the document
};

doc::document describe_run(const summary& run, const report_detail& detail);

// The parts of it, for run_document.cpp.
std::vector<doc::block> describe_timers(const std::vector<timer>& timers, bool all_rows);
void add_tables(doc::document& report, const summary& run, const report_detail& detail);

}  // namespace kerntime
