#pragma once

#include "report/run/run_document.hpp"

// What a report says of steps, lines and advice.
namespace kerntime {

// Null if the run has none.
const loop_summary* main_loop(const summary& run);

// "500 steps of 7.10 ms. The GPU works for 41% of each; the host is the limit."
std::string steps_headline(const loop_summary& steps);
// "train.py:58", or a function's name where there are no lines.
std::string line_name(const user_line& line);

// The advice, or why there is none, and then the main loop in a few sentences.
std::vector<doc::block> advice_blocks(const summary& run);
std::vector<doc::block> step_blocks(const summary& run);
void add_line_sections(doc::document& report, const summary& run, const report_detail& detail);

// Only HTML shows these.
void add_step_pictures(doc::document& report, const summary& run);

}  // namespace kerntime
