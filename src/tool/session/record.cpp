#include "session/record.hpp"

#include <fstream>
#include <set>

#include "audit/audit.hpp"
#include "base/format.hpp"
#include "collect/assemble.hpp"
#include "collect/symbols.hpp"
#include "recording/file.hpp"
#include "recording/interner.hpp"
#include "session/interim_saver.hpp"

namespace kerntime {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_line_kept = 200;
constexpr std::size_t most_timers_quoted = 200;
constexpr std::uintmax_t largest_source = 20'000'000;

fs::path find_recorder() {
  fs::path recorder = fs::read_symlink("/proc/self/exe").parent_path().parent_path() /
                      "lib/libkerntime_recorder.so";
  if (!fs::exists(recorder)) {
    throw error(text("the recorder '{}' is missing", recorder.string()),
                "Keep kerntime's bin and lib folders side by side, or build it again");
  }
  return recorder;
}

// A file that was edited after the build may have other code at those lines.
bool is_as_compiled(const source_location& where) {
  std::error_code no_source, no_binary;
  return fs::is_regular_file(where.file, no_source) &&
         fs::file_size(where.file, no_source) <= largest_source &&
         fs::last_write_time(where.file, no_source) <=
             fs::last_write_time(where.module, no_binary) &&
         !no_source && !no_binary;
}

void keep_source_lines(recording& recorded, std::span<const timer_ends> timers) {
  std::map<std::string, std::set<u32>> wanted;
  for (const auto& [start, stop] : timers.first(std::min(timers.size(), most_timers_quoted))) {
    if (!is_as_compiled(start) || !is_as_compiled(stop)) continue;
    for (const auto& [file, line] : lines_to_quote(start, stop)) wanted[file].insert(line);
  }
  string_interner string(recorded.strings);
  for (const auto& [file, numbers] : wanted) {
    std::ifstream source(file);
    std::string line;
    for (u32 number = 1; number <= *numbers.rbegin() && std::getline(source, line); ++number) {
      if (line.ends_with('\r')) line.pop_back();
      if (numbers.contains(number))
        recorded.sources.push_back(
            {string(file), number, string(line.substr(0, longest_line_kept))});
    }
  }
}

recording recording_of(const spool_folder& spool, const finished_run& run,
                       const record_request& request, const std::function<bool()>& should_stop) {
  recording recorded = assemble_recording(spool, run, request.command);
  if (const std::string flaw = find_inconsistency(recorded); !flaw.empty()) {
    throw error(text("the program ended with status {}, but its records are damaged: {}",
                     run.exit_code, flaw),
                "Check it for stray writes to memory, which can reach the recorder's");
  }
  resolve_frames(recorded);
  const std::vector<timer_ends> timers = keep_only_timer_lines(recorded, should_stop);
  if (request.keep_source) keep_source_lines(recorded, timers);
  if (const auto& place = request.place) {
    string_interner string(recorded.strings);
    recorded.job = {{place->rank, place->ranks, string(place->host), string(place->job)}};
  }
  return recorded;
}

}  // namespace

recording record(const record_request& request, const held_signals& signals) {
  spool_folder spool(request.recorder);
  std::optional<interim_saver> saver;
  if (!request.interim_path.empty()) {
    saver.emplace(request.interim_path, spool, [&] {
      return recording_of(spool, {spool.control().first_pid, spool.now(), 0, 0, {}, true}, request,
                          {});
    });
  }
  const finished_run run = run_child(request.command, spool.environment(find_recorder()),
                                     request.silent, spool, signals);
  saver.reset();
  spool.remove_folder();
  signals.forget_pending();
  if (!request.will_be_kept) signals.release_interrupt();
  return recording_of(spool, run, request, [&] { return signals.is_interrupted(); });
}

}  // namespace kerntime
