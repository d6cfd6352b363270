#pragma once

#include "analysis/summary.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"

namespace kerntime::cli {

// `footer` ends a text report, and is left out of JSON. JSON is left without a final line break.
void write_report(const recording& recorded, const summary& run, const report_choices& choices,
                  output& destination, const std::string& footer = "");

inline bool fails_gate(const summary& run, const report_choices& choices) {
  return choices.fail_on == "wrong" && run.wrong_timers() > 0;
}

}  // namespace kerntime::cli
