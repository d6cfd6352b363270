#include "support/exercise.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "recording/file.hpp"
#include "render/html_renderer.hpp"
#include "render/markdown_renderer.hpp"
#include "render/text_renderer.hpp"
#include "report/compare_report.hpp"
#include "report/diff_report.hpp"
#include "report/job_report.hpp"
#include "report/run/run_forms.hpp"
#include "results/bench_report.hpp"
#include "results/json_file.hpp"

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

void compare_with_itself(const figure_set& figures) {
  const difference found = find_difference("old", figures, "new", figures, {0.02, {}});
  if (found.gate_failures() > 0) throw std::logic_error("a file is slower than itself");
  write_all(forms_of(found, true));
}

}  // namespace

bool exercise_recording(std::string_view bytes) {
  const descriptor file(memfd_create("recording", 0));
  if (write(file.number(), bytes.data(), bytes.size()) != std::ssize(bytes))
    throw std::logic_error("no room for the file");
  bool accepted = false;
  try {
    const recording recorded = read_recording(text("/proc/self/fd/{}", file.number()));
    accepted = true;
    summary run = summarise(recorded, true, true);
    write_all(forms_of(recorded, run, {true, nullptr}));
    job_builder job;
    for (const u32 rank : {0U, 2U}) {
      run.place = {rank, 3, "host", "job"};
      job.add("file", run);
    }
    const job_summary ranks = std::move(job).finish();
    write_all(forms_of(ranks, true));
    compare_with_itself(figures_of(run));
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return accepted;
}

bool exercise_results(std::string_view bytes) {
  bool accepted = false;
  try {
    const nlohmann::json all = parse_json(bytes, "file");
    const figure_set figures = figures_in(all, "file");
    accepted = true;
    if (is_comparison(all)) {
      write_all(forms_of(comparison_from_json(all, "file")));
    } else if (!schema_of(all).empty()) {
      write_all(forms_of(result_set_from_json(all, "file")));
    }
    compare_with_itself(figures);
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return accepted;
}

}  // namespace kerntime::testing
