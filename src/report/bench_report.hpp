#pragma once

#include "report/text_renderer.hpp"
#include "results/result_set.hpp"

namespace kerntime {

// A suite prints these as it goes: the machine, each result, and what follows from all of them.
doc::section describe_machine(const result_set& set);
doc::section describe_result(const result_set& set, const result& one);
doc::document describe_conclusions(const result_set& set);
doc::section describe_scopes(const std::vector<scope_summary>& scopes);
doc::document describe_results(const result_set& set);

// A row for each measurement, with times in nanoseconds.
void render_csv(const result_set& set, const text_sink& write);

// `format` is text, json, csv or markdown.
void write_results(const result_set& set, std::string_view format, output& destination);

}  // namespace kerntime
