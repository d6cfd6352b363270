#include "session/source_keeper.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "audit/timer.hpp"
#include "model/sites.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_frames_quoted = 2000;
constexpr u32 neighbours_kept = 2;  // on each side
constexpr std::size_t longest_line_kept = 200;
constexpr std::size_t most_timers_quoted = 200;
constexpr std::uintmax_t largest_source = 20'000'000;

// A file that was edited after the build, or a script after the run began, may have other code at
// those lines.
bool is_as_compiled(const source_location& where, const run_row& run) {
  struct stat script {};
  if (where.module == where.file && (stat(where.file.c_str(), &script) != 0 ||
                                     as_nanos(script.st_mtim) > nanos(run.started_unix_ns)))
    return false;
  namespace fs = std::filesystem;
  std::error_code no_source, no_binary;
  return fs::is_regular_file(where.file, no_source) &&
         fs::file_size(where.file, no_source) <= largest_source &&
         fs::last_write_time(where.file, no_source) <=
             fs::last_write_time(where.module, no_binary) &&
         !no_source && !no_binary;
}

}  // namespace

void source_keeper::keep_timers(
    std::span<const std::pair<source_location, source_location>> timers) {
  for (const auto& [start, stop] : timers.first(std::min(timers.size(), most_timers_quoted))) {
    if (!is_as_compiled(start, out_.shared.run) || !is_as_compiled(stop, out_.shared.run)) continue;
    for (const auto& [file, line] : lines_to_quote(start, stop)) want(file, line);
  }
  read_wanted();
}

void source_keeper::keep_stacks(const recording& recorded) {
  if (frames_seen_ == recorded.frames.size() || frames_quoted_ >= most_frames_quoted) return;
  const site_tree sites(recorded);
  for (; frames_seen_ < recorded.frames.size() && frames_quoted_ < most_frames_quoted;
       ++frames_seen_) {
    const site_id site = sites.site_of(static_cast<stack_id>(frames_seen_));
    const source_location where = sites.location(site);
    if (where.line == 0 || !sites.is_users(site) || !is_as_compiled(where, recorded.run)) continue;
    if (!kept_.contains({where.file, where.line})) ++frames_quoted_;
    for (u32 line = where.line - std::min(neighbours_kept, where.line - 1);
         line <= where.line + neighbours_kept; ++line)
      want(where.file, line);
  }
  read_wanted();
}

void source_keeper::want(const std::string& file, u32 line) {
  if (kept_.emplace(file, line).second) wanted_[file].insert(line);
}

void source_keeper::read_wanted() {
  for (const auto& [file, numbers] : std::exchange(wanted_, {})) {
    std::ifstream source(file);
    std::string line;
    for (u32 number = 1; number <= *numbers.rbegin() && std::getline(source, line); ++number) {
      if (line.ends_with('\r')) line.pop_back();
      if (numbers.contains(number))
        out_.shared.sources.push_back(
            {out_.string(file), number, out_.string(line.substr(0, longest_line_kept))});
    }
  }
}

}  // namespace kerntime
