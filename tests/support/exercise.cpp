#include "support/exercise.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "render/html_renderer.hpp"
#include "render/markdown_renderer.hpp"
#include "render/text_renderer.hpp"
#include "report/compare_report.hpp"
#include "report/diff_report.hpp"
#include "report/job_report.hpp"
#include "report/run/run_forms.hpp"
#include "results/bench_report.hpp"
#include "results/json_file.hpp"
#include "support/whole_run.hpp"

namespace kerntime::testing {
namespace {

std::string written_by(const reportable::writer& writer) {
  std::string all;
  writer([&](std::string_view bytes) { all += bytes; });
  for (std::string_view rest = all; !rest.empty(); rest.remove_prefix(utf8_length(rest))) {
    const bool is_control = static_cast<unsigned char>(rest[0]) < ' ' && rest[0] != '\n';
    if (is_control || utf8_length(rest) == 0) throw std::logic_error("a report holds raw bytes");
  }
  return all;
}

void write_all(const reportable& result) {
  const doc::document report = result.describe(true);
  written_by([&](const text_sink& write) { render_text(report, false, write); });
  written_by([&](const text_sink& write) { render_markdown(report, write); });
  written_by([&](const text_sink& write) { render_html(report, write); });
  if (result.csv) written_by(result.csv);
  for (const reportable::writer& writer : {result.json, result.perfetto, result.google_benchmark}) {
    if (writer && !nlohmann::json::accept(written_by(writer)))
      throw std::logic_error("a report is not JSON");
  }
}

// Nothing if `step` refuses its input. Any other step that throws is a fault.
template <class Step>
auto unless_refused(Step step) -> std::optional<decltype(step())> {
  try {
    return step();
  } catch (const error&) {
    return {};
  }
}

void compare_with_itself(const figure_set& figures) {
  // A file in which nothing is timed is refused.
  const auto compared = unless_refused([&] {
    return find_difference("old", figures, "new", figures, {0.02, {}});
  });
  if (!compared) return;
  const difference& found = *compared;
  if (found.gate_failures() > 0) throw std::logic_error("a file is slower than itself");
  write_all(forms_of(found, true));
}

}  // namespace

bool exercise_recording(std::string_view bytes) {
  const auto recorded = unless_refused([&] { return open_bytes(bytes); });
  if (!recorded) return false;
  summary run = summarise(*recorded, true, true);
  write_all(forms_of(*recorded, run, {true, nullptr}));
  job_builder job;
  for (const u32 rank : {0U, 2U}) {
    run.place = {rank, 3, "host", "job"};
    job.add("file", run);
  }
  const job_summary ranks = std::move(job).finish();
  write_all(forms_of(ranks, true));
  compare_with_itself(figures_of(run));
  return true;
}

bool exercise_results(std::string_view bytes) {
  const auto all = unless_refused([&] { return parse_json(bytes, "file"); });
  const auto figures =
      all ? unless_refused([&] { return figures_in(*all, "file"); }) : std::nullopt;
  if (!figures) return false;
  if (is_comparison(*all)) {
    write_all(forms_of(comparison_from_json(*all, "file")));
  } else if (!schema_of(*all).empty()) {
    write_all(forms_of(result_set_from_json(*all, "file")));
  }
  compare_with_itself(*figures);
  return true;
}

}  // namespace kerntime::testing
