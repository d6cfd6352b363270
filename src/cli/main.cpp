// Parses the command line, and is the one place where errors are caught.

#include <CLI/CLI.hpp>
#include <cstdio>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "collect/child.hpp"
#include "report/safe_text.hpp"

namespace kerntime::cli {
namespace {

constexpr const char* overview_examples = R"(Examples:
  kerntime ./app                       record, and report to standard error
  kerntime run -o a.kerntime ./app     keep the recording too
  kerntime report a.kerntime           report on it, on any machine)";

constexpr const char* run_examples = R"(kerntime's options come before the program.
It exits with the program's status, or 125 if kerntime fails, 126 if the
program cannot run, and 127 if it is not found.

Examples:
  kerntime run -o sort.kerntime ./sort 1000000
  kerntime run --delay 30s --duration 5s python train.py
  kerntime run --fail-on wrong ./benchmark)";

constexpr const char* report_examples = R"(Examples:
  kerntime report sort.kerntime --threads --all
  kerntime report sort.kerntime --format json -o sort.json)";

void add_report_choices(CLI::App& command, report_choices& choices,
                        const std::vector<std::string>& formats) {
  command.add_option("--format", choices.format, "How to write the report")
      ->check(CLI::IsMember(formats));
  command.add_option("--fail-on", choices.fail_on, "Exit 1 if a timer is wrong")
      ->check(CLI::IsMember({"wrong"}));
  command.add_flag("--threads", choices.threads, "Add a ledger for each thread");
  command.add_flag("--launches", choices.launches, "List every kernel, copy and memset");
  command.add_flag("--all", choices.all, "Show every row and column of each table");
}

struct typed_limits {
  std::string delay = "0";
  std::string duration;
  std::string spool_limit;
  std::string range = "follow";
  bool ignore_output = false;
};

CLI::App* add_run(CLI::App& app, run_options& options, typed_limits& limits) {
  CLI::App* command = app.add_subcommand("run", "Record a program and report on it");
  command->add_option("-o,--output", options.output, "Keep the recording in this file")
      ->type_name("FILE");
  add_report_choices(*command, options.report, {"text", "json", "markdown"});
  command->add_option("--delay", limits.delay, "Start recording after this long")
      ->type_name("TIME");
  command->add_option("--duration", limits.duration, "Record for this long; the program goes on")
      ->type_name("TIME");
  command
      ->add_option(
          "--profiler-range", limits.range,
          "cudaProfilerStart and Stop: follow them if called,\nwait for a Start, or ignore them")
      ->check(CLI::IsMember({"follow", "wait", "ignore"}));
  command
      ->add_option("--spool-limit", limits.spool_limit, "Temporary disk space to use (default 2GB)")
      ->type_name("SIZE");
  command->add_flag("--no-watch-output", limits.ignore_output,
                    "Do not look for timers in the program's output");
  command->add_option("program", options.command, "The program and its arguments")->required();
  command->positionals_at_end()->footer(run_examples);
  return command;
}

recorder_settings settings_from(const typed_limits& limits) {
  recorder_settings settings;
  settings.window.start = parse_duration("--delay", limits.delay);
  if (!limits.duration.empty()) {
    settings.window.end = settings.window.start + parse_duration("--duration", limits.duration);
  }
  if (settings.window.empty())
    throw error("--duration is zero, so nothing would be recorded", "Give a time such as 5s");
  if (!limits.spool_limit.empty())
    settings.spool_limit = parse_bytes("--spool-limit", limits.spool_limit);
  if (settings.spool_limit < 200'000)
    throw error("--spool-limit is too small to record anything", "Give at least 200kB");
  if (limits.range == "wait") settings.range = spool::profiler_range::wait;
  if (limits.range == "ignore") settings.range = spool::profiler_range::ignore;
  settings.watch_output = !limits.ignore_output;
  return settings;
}

// CLI11 would read the program's own flags, so the words are split at the program's name first.
std::vector<std::string> take_program(std::vector<std::string>& words,
                                      const CLI::App& run_command) {
  auto at = words.begin() + 1;
  while (at != words.end() && at->starts_with('-') && *at != "--") {
    const CLI::Option* option = run_command.get_option_no_throw(*at++);
    if (option != nullptr && option->get_items_expected_min() > 0 && at != words.end()) ++at;
  }
  std::vector<std::string> program(at != words.end() && *at == "--" ? at + 1 : at, words.end());
  words.erase(at, words.end());
  if (!program.empty()) words.emplace_back("program");
  return program;
}

int dispatch(std::vector<std::string> words) {
  CLI::App app("kerntime tells you how long your GPU work really takes.", "kerntime");
  app.set_version_flag("--version", "kerntime " KERNTIME_VERSION);
  app.footer(overview_examples)->require_subcommand(1);

  run_options to_run;
  typed_limits limits;
  const CLI::App* run_command = add_run(app, to_run, limits);

  report_options to_report;
  CLI::App* report_command =
      app.add_subcommand("report", "Report on saved recordings or benchmark results");
  report_command->add_option("file", to_report.files, "Recordings, or the JSON files of benchmarks")
      ->required();
  report_command->add_option("-o,--output", to_report.output, "Write the report to this file")
      ->type_name("FILE");
  add_report_choices(*report_command, to_report.report, {"text", "json", "markdown", "csv"});
  report_command->footer(report_examples);

  std::string clocks_format = "text";
  app.add_subcommand("clocks", "Measure this machine's clocks, and say which to use")
      ->footer("Examples:\n  kerntime clocks\n  kerntime clocks --format json")
      ->add_option("--format", clocks_format, "How to write the report")
      ->check(CLI::IsMember({"text", "json"}));

  if (words.empty()) {
    std::fputs(app.help().c_str(), stderr);
    return status::bad_input;
  }
  const std::string command = words[0];
  const std::vector<std::string> program =
      command == "run" ? take_program(words, *run_command) : std::vector<std::string>{};
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& mistake) {
    throw error(mistake.what(), text("See 'kerntime {} --help'", command));
  }
  if (command == "clocks") return clocks(clocks_format);
  if (command != "run") return report(to_report);
  to_run.command = program;
  to_run.recorder = settings_from(limits);
  return run(to_run);
}

int fail(const std::exception& failure, int exit_status) {
  std::fprintf(stderr, "kerntime: %s\n", terminal_text(failure.what()).c_str());
  return exit_status;
}

}  // namespace
}  // namespace kerntime::cli

int main(int argc, char** argv) {
  using namespace kerntime;
  std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() &&
      !is_one_of(words[0], {"run", "report", "clocks", "-h", "--help", "--version"})) {
    words.insert(words.begin(), "run");
  }
  const int on_failure =
      !words.empty() && words[0] == "run" ? cli::status::run_failed : cli::status::bad_input;
  try {
    return cli::dispatch(words);
  } catch (const start_error& failure) {
    return cli::fail(failure, failure.not_found ? cli::status::not_found : cli::status::cannot_run);
  } catch (const std::bad_alloc&) {
    return cli::fail(error("out of memory", "Record less, with --delay and --duration"),
                     on_failure);
  } catch (const std::exception& failure) {
    return cli::fail(failure, on_failure);
  }
}
