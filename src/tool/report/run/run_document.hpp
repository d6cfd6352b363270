#pragma once

#include "render/document.hpp"
#include "session/summary.hpp"

namespace kerntime {

struct report_detail {
  bool all_rows = false;
  const stored_run* launches_of = nullptr;  // must outlive the document
};

doc::document describe_run(const summary& run, const report_detail& detail);

// The parts of it, for this folder's other files and a job's report.
std::vector<doc::block> describe_timers(const std::vector<timer>& timers, bool all_rows,
                                        std::span<const timeline_view> close_ups = {});
doc::section sound_timers(const std::vector<timer>& timers, std::vector<doc::block> described);
doc::table ledger_table(const ledger& lines);
std::string wrong_timers_text(std::size_t wrong, std::size_t all);
doc::timeline close_up_of(const timer& t, const timeline_view& view);
doc::timeline timeline_from_its_start(const timeline_view& view);
doc::section timeline_section(const run_pictures& pictures);
doc::histograms distributions_of(const run_pictures& pictures);
void add_verdicts(doc::document& report, const summary& run, const report_detail& detail);
void add_resources(doc::document& report, const summary& run, const report_detail& detail);
void add_tables(doc::document& report, const summary& run, const report_detail& detail);

}  // namespace kerntime
