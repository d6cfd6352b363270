#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cstdio>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "cli/examples.hpp"

namespace kerntime::cli {
namespace {

// An option whose text one of base/units' parsers turns into a value.
template <class Value, class Parsed>
CLI::Option* add_quantity(CLI::App& command, const std::string& flag, Value& value,
                          Parsed (*parse)(std::string_view, const std::string&), const char* kind,
                          const char* help) {
  const auto take = [&value, parse, flag](const std::string& typed) { value = parse(flag, typed); };
  return command.add_option_function<std::string>(flag, take, help)->type_name(kind);
}

void add_format(CLI::App& command, std::string& format, const std::vector<std::string>& formats) {
  command.add_option("--format", format, joined(formats, ", "))
      ->check(CLI::IsMember(formats).description(""))
      ->type_name("FORMAT");
}

void add_output(CLI::App& command, std::string& path) {
  command.add_option("-o,--output", path, "Write the report to this file")->type_name("FILE");
}

void add_allow_incomplete(CLI::App& command, bool& allow) {
  command.add_flag("--allow-incomplete", allow, "Let the gate pass though evidence is missing");
}

void add_report_choices(CLI::App& command, report_choices& choices,
                        const std::vector<std::string>& formats) {
  add_format(command, choices.format, formats);
  command.add_option("--fail-on", choices.fail_on, "Exit 1 if a timer is wrong, or may be unseen")
      ->check(CLI::IsMember({"wrong"}));
  add_allow_incomplete(command, choices.allow_incomplete);
  command.add_flag("--threads", choices.threads, "Add a ledger for each thread");
  command.add_flag("--launches", choices.launches, "List every kernel, copy and memset");
  command.add_flag("--all", choices.all, "Show every row and column of each table");
}

struct typed_limits {
  std::string delay = "0";
  std::string duration;
  std::string spool_limit;
  std::string range = "follow";
  std::string calibrate = "auto";
  bool ignore_output = false;
  bool counters = false;
  bool light = false;
};

CLI::App* add_run(CLI::App& app, run_options& options, typed_limits& limits) {
  CLI::App* command = app.add_subcommand("run", "Record a program and report on it");
  command
      ->add_option("-o,--output", options.output,
                   "Keep the recording in this file; in its name,\n%r is the rank, %h the host and "
                   "%p the pid")
      ->type_name("FILE");
  add_report_choices(*command, options.report, {"text", "json", "markdown"});
  command->add_flag("--counters", limits.counters,
                    "Say what limits each kernel, from hardware counters");
  command->add_flag("--light", limits.light,
                    "Trace only short windows, and count launches in between");
  command
      ->add_option("--calibrate", limits.calibrate,
                   "Measure tracing's cost after the run; auto does\nso after 1,000 launches, or a "
                   "huge grid")
      ->check(CLI::IsMember({"auto", "always", "never"}));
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
  command->add_flag_callback(
      "--no-source", [&] { options.request.keep_source = false; },
      "Do not keep the source lines of timers");
  command->add_flag("--of-parent", options.of_parent)->group("");
  command->add_option("program", options.request.command, "The program and its arguments")
      ->required();
  command->positionals_at_end()->footer(examples::run);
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
  if (settings.spool_limit && *settings.spool_limit < 200'000)
    throw error("--spool-limit is too small to record anything", "Give at least 200kB");
  if (limits.range == "wait") settings.range = spool::profiler_range::wait;
  if (limits.range == "ignore") settings.range = spool::profiler_range::ignore;
  settings.watch_output = !limits.ignore_output;
  settings.counters = limits.counters;
  settings.light = limits.light;
  if (limits.light && (limits.counters || limits.range == "wait"))
    throw error(text("--light chooses its own windows, so it cannot go with {}",
                     limits.counters ? "--counters" : "--profiler-range wait"),
                "Give one of the two");
  if (limits.light) settings.range = spool::profiler_range::ignore;
  return settings;
}

void add_report(CLI::App& app, report_options& options) {
  CLI::App& command = *app.add_subcommand("report", "Report on saved recordings or results");
  command.add_option("file", options.files, "Recordings, or kerntime's JSON results")->required();
  add_output(command, options.output);
  add_report_choices(command, options.report,
                     {"text", "json", "markdown", "csv", "html", "perfetto", "google-benchmark"});
  command.footer(examples::report);
}

// Where hyperfine has a flag of the same meaning, the name is the same.
void add_compare(CLI::App& app, compare_options& options) {
  CLI::App& command = *app.add_subcommand("compare", "Time whole programs side by side");
  compare_plan& plan = options.plan;
  const auto count = [&](const char* flag, unsigned least,
                         const std::function<void(unsigned)>& take, const char* help) {
    return command.add_option_function<unsigned>(flag, take, help)
        ->check(CLI::Range(least, 1'000'000U).description(""))
        ->type_name("N");
  };
  const auto repeatable = [&](const char* flag, std::vector<std::string>& values, const char* kind,
                              const char* help) {
    return command.add_option(flag, values, help)->allow_extra_args(false)->type_name(kind);
  };
  command.add_option("command", plan.commands, "Command lines, each in quotes")->required();
  count(
      "-w,--warmup", 0, [&](unsigned n) { plan.warmup = n; },
      "Untimed runs of each, first (default 1)");
  CLI::Option* exact = count(
      "-r,--runs", 1, [&](unsigned n) { plan.least_runs = plan.most_runs = n; },
      "Exactly this many runs of each");
  count(
      "-m,--min-runs", 1, [&](unsigned n) { plan.least_runs = n; }, "At least this many")
      ->excludes(exact);
  count(
      "-M,--max-runs", 1, [&](unsigned n) { plan.most_runs = n; },
      "At most this many (default 10,000)")
      ->excludes(exact);
  add_quantity(command, "--precision", plan.precision, parse_percent, "PERCENT",
               "Run until the ratio is this sure (default 1%),");
  add_quantity(command, "--time-limit", plan.time_limit, parse_duration, "TIME",
               "or for this long for each (default 10s)");
  repeatable("-p,--prepare", plan.prepare, "CMD",
             "Run untimed before every run; give one\nfor all commands, or one for each");
  repeatable("-n,--command-name", plan.names, "NAME", "A name for the next command");
  command.add_flag("-i,--ignore-failure", plan.ignore_failure, "Time commands that fail, too");
  CLI::Option* checking = command.add_flag("--check-output", plan.check_output,
                                           "Stop unless all print what the first does");
  command
      .add_option("--tolerance", plan.rules.tolerance,
                  "Relative, for decimal numbers in the output")
      ->check(CLI::Range(0.0, 1.0).description(""))
      ->needs(checking);
  repeatable("--ignore-lines", plan.rules.ignored, "TEXT", "Do not check lines that contain this")
      ->needs(checking);
  command.add_flag_callback(
      "--no-record", [&] { plan.record = false; },
      "Skip the recorded runs that explain the result");
  for (const char* format : {"json", "csv", "markdown", "html"})
    command
        .add_option(text("--export-{}", format), options.exports[format],
                    "Save the result; - is standard output")
        ->type_name("FILE");
  command.footer(examples::compare);
}

void add_diff(CLI::App& app, diff_request& request) {
  CLI::App& command = *app.add_subcommand("diff", "Say what changed between two saved results");
  command
      .add_option("old", request.old_file,
                  "A recording, or JSON from kerntime, nvbench,\nGoogle Benchmark, hyperfine or "
                  "pytest-benchmark")
      ->required();
  command.add_option("new", request.new_file, "Another of the same kind")->required();
  add_quantity(command, "--fail-above", request.how.fail_above, parse_percent, "PERCENT",
               "Exit 1 if something is slower by more than this");
  add_allow_incomplete(command, request.how.allow_incomplete);
  add_quantity(command, "--noise", request.how.noise, parse_percent, "PERCENT",
               "The noise between processes on your machine");
  add_format(command, request.format, {"text", "json", "markdown", "csv", "html"});
  add_output(command, request.output);
  command.add_flag("--all", request.all, "Show every row");
  command.footer(examples::diff);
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

}  // namespace

bool is_own_word(const std::string& word) {
  return is_one_of(word, {"run", "report", "compare", "diff", "clocks", "-h", "--help", "--version",
                          calibration_word});
}

int dispatch(std::vector<std::string> words) {
  CLI::App app("kerntime tells you how long your GPU work really takes.", "kerntime");
  app.set_version_flag("--version", "kerntime " KERNTIME_VERSION);
  app.footer(examples::overview)->require_subcommand(1);

  run_options to_run;
  typed_limits limits;
  const CLI::App* run_command = add_run(app, to_run, limits);

  report_options to_report;
  add_report(app, to_report);
  compare_options to_compare;
  add_compare(app, to_compare);
  diff_request to_diff;
  add_diff(app, to_diff);
  std::string clocks_format = "text";
  add_format(*app.add_subcommand("clocks", "Measure this machine's clocks, and say which to use")
                  ->footer(examples::clocks),
             clocks_format, {"text", "json", "markdown", "html"});

  if (words.empty()) {
    std::fputs(app.help().c_str(), stderr);
    return status::bad_input;
  }
  const std::string command = words[0];
  if (command == calibration_word) return calibrate();
  const std::vector<std::string> program =
      command == "run" ? take_program(words, *run_command) : std::vector<std::string>{};
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& mistake) {
    const bool wants_other_format =
        command == "run" && std::string_view(mistake.what()).starts_with("--format");
    throw error(mistake.what(), wants_other_format
                                    ? "For the others, keep the recording with -o FILE, and run "
                                      "'kerntime report --format FORMAT FILE'"
                                    : text("See 'kerntime {} --help'", command));
  }
  if (command == "compare") return compare(to_compare);
  if (command == "run") {
    to_run.request.command = program;
    to_run.request.recorder = settings_from(limits);
    if (limits.calibrate != "never" && !to_run.of_parent)
      to_run.request.calibrates =
          limits.calibrate == "always" ? calibrating::always : calibrating::where_it_matters;
    return run(to_run);
  }
  // A file-size limit is then an error like any full disk. Programs that kerntime starts must not
  // inherit this.
  std::signal(SIGXFSZ, SIG_IGN);
  if (command == "diff") return diff(to_diff);
  return command == "clocks" ? clocks(clocks_format) : report(to_report);
}

}  // namespace kerntime::cli
