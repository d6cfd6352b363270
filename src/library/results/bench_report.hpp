#pragma once

#include "render/formats.hpp"
#include "results/result_set.hpp"

namespace kerntime {

reportable forms_of(const result_set& set);

// A suite prints these as it goes: the machine, each result, and what follows from all of them.
doc::section describe_machine(const result_set& set);
doc::section describe_result(const result_set& set, const result& one);
doc::document describe_conclusions(const result_set& set);
// A table of all the results, with only their failures, notes and break-evens.
doc::document describe_overview(const result_set& set);
doc::section describe_scopes(const std::vector<scope_summary>& scopes);
doc::document describe_results(const result_set& set, bool with_pictures = false);

// "2.31 times as fast (2.28 to 2.35)", "±0.4%" and "1,024".
std::string factor_text(const factor& f);
std::string margin_text(const estimate& e);
std::string size_text(double size);
// To two digits, for a size that is interpolated.
std::string rough_size_text(double size);

// The parts, for this folder's other files.
std::string refusal_text(const measurement& m);
std::vector<std::string> notes_of(const result& one);
doc::document describe_break_evens(const result_set& set);
void render_csv(const result_set& set, const text_sink& write);
std::vector<doc::block> charts_over_size(const result_set& set);
std::optional<doc::curves> roofline_of(const result_set& set, const result& one);
doc::histograms distributions_of(const result& one);

}  // namespace kerntime
