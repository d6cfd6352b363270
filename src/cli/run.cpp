#include <sys/resource.h>
#include <unistd.h>

#include <optional>

#include "audit/audit.hpp"
#include "base/format.hpp"
#include "cli/write_report.hpp"
#include "collect/assemble.hpp"
#include "collect/symbols.hpp"
#include "recording/file.hpp"

namespace kerntime::cli {
namespace {

namespace fs = std::filesystem;

fs::path find_recorder() {
  fs::path recorder = fs::read_symlink("/proc/self/exe").parent_path().parent_path() /
                      "lib/libkerntime_recorder.so";
  if (!fs::exists(recorder)) {
    throw error(text("the recorder '{}' is missing", recorder.string()),
                "Keep kerntime's bin and lib folders side by side, or build it again");
  }
  return recorder;
}

void check_output(const run_options& options) {
  std::error_code no_such_file;
  if (fs::equivalent(options.output, options.command[0], no_such_file)) {
    throw error(text("the recording would replace the program '{}'", options.command[0]),
                "Give -o a name that ends in .kerntime");
  }
  output::check(options.output);
}

recording record(const run_options& options, const held_signals& signals) {
  spool_folder spool(options.recorder);
  const finished_run run =
      run_child(options.command, spool.environment(find_recorder()), spool, signals);
  recording recorded = assemble_recording(spool, run, options.command);
  if (const std::string flaw = find_inconsistency(recorded); !flaw.empty()) {
    throw error(text("the program ended with status {}, but its records are damaged: {}",
                     run.exit_code, flaw),
                "Check it for stray writes to memory, which can reach the recorder's");
  }
  resolve_frames(recorded);
  keep_only_timer_lines(recorded);
  return recorded;
}

void save(const recording& recorded, const std::string& path) {
  output file(path);
  write_recording(recorded, file);
  file.commit();
}

// Returns what went wrong, if anything did. The run may have been long, so another place is tried.
std::optional<std::string> save_somewhere(const recording& recorded, const std::string& path) {
  try {
    save(recorded, path);
    return {};
  } catch (const error& failure) {
    for (const char* folder : {"/var/tmp", "/tmp", "/dev/shm"}) {
      const std::string rescue =
          text("{}/rescued-{}.kerntime", folder, recorded.run.started_unix_ns);
      try {
        save(recorded, rescue);
        return text("{} The recording is in {} instead.", failure.what(), rescue);
      } catch (const error&) {
        continue;
      }
    }
    return failure.what();
  }
}

// So that the shell sees what it would have seen without kerntime.
void end_by_signal(int signal) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

int run(const run_options& options) {
  output errors(STDERR_FILENO, "standard error");
  std::optional<held_signals> signals(std::in_place);
  if (!options.output.empty()) check_output(options);
  const recording recorded = record(options, *signals);
  const auto not_saved =
      options.output.empty() ? std::nullopt : save_somewhere(recorded, options.output);
  signals.reset();

  const summary result = summarise(recorded, options.report.threads);
  std::string footer =
      "The recording was not kept. To keep it: kerntime run -o FILE.kerntime PROGRAM";
  if (!options.output.empty())
    footer = not_saved ? "" : text("The recording is in {}", options.output);
  const bool json = options.report.format == "json";
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (!json) errors.write("\n");
    write_report(recorded, result, options.report, errors, footer);
    if (json) errors.write("\n");
    errors.commit();
  } catch (
      const error&) {  // NOLINT(bugprone-empty-catch): nobody is reading, and the status stands
  }

  if (not_saved) throw std::runtime_error(*not_saved);
  if (recorded.run.signal != 0) end_by_signal(static_cast<int>(recorded.run.signal));
  if (recorded.run.exit_code == 0 && fails_gate(result, options.report)) return status::gate_failed;
  return static_cast<int>(recorded.run.exit_code);
}

}  // namespace kerntime::cli
