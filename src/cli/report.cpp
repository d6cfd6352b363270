#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.hpp"
#include "base/format.hpp"
#include "cli/write_report.hpp"
#include "recording/file.hpp"
#include "report/bench_report.hpp"
#include "report/safe_text.hpp"

namespace kerntime::cli {

namespace {

// Returns whether the gate failed.
bool report_on(const std::string& file, const report_choices& choices, output& destination) {
  if (looks_like_json(file)) {
    write_results(read_result_set(file), choices.format, destination);
    return false;
  }
  const recording recorded = read_recording(file);
  if (choices.format == "csv")
    throw error(text("'{}' is a recording, and CSV is for benchmark results", file),
                "Use --format json");
  const summary run = summarise(recorded, choices.threads);
  write_report(recorded, run, choices, destination);
  return fails_gate(run, choices);
}

}  // namespace

int report(const report_options& options) {
  for (const std::string& file : options.files) {
    std::error_code no_such_file;
    if (std::filesystem::equivalent(file, options.output, no_such_file)) {
      throw error(text("the report would replace the recording '{}'", file),
                  "Give -o another name");
    }
  }
  std::signal(SIGXFSZ, SIG_IGN);  // so that a file-size limit is an error like any full disk
  output destination =
      options.output.empty() ? output(STDOUT_FILENO, "standard output") : output(options.output);
  const bool json = options.report.format == "json";
  const bool several = options.files.size() > 1;
  bool failed = false;
  for (const std::string& file : options.files) {
    const bool first = &file == options.files.data();

    if (several && json) destination.write(first ? "[\n" : ",\n");
    if (several && options.report.format == "text")
      destination.write(text("{}==> {} <==\n", first ? "" : "\n", terminal_text(file)));
    failed |= report_on(file, options.report, destination);
  }
  if (json) destination.write(several ? "\n]\n" : "\n");
  destination.commit();
  return failed ? status::gate_failed : status::fine;
}

}  // namespace kerntime::cli
