#include "collect/symbols.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <map>
#include <set>
#include <sstream>

#include "base/files.hpp"
#include "base/format.hpp"
#include "recording/interner.hpp"
#include "recording/modules.hpp"
#include "recording/spool/layout.hpp"

namespace kerntime {
namespace {

constexpr int silence_allowed_ms = 30'000;
constexpr std::size_t most_inlined = 24;

struct source_place {
  std::string function;
  std::string file;
  u32 line = 0;
};

// By offset, innermost first.
using resolved_module = std::map<u64, std::vector<source_place>>;

std::string run_addr2line(const std::string& module, const std::string& addresses) {
  const descriptor input(memfd_create("addresses", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (pwrite(input.number(), addresses.data(), addresses.size(), 0) < 0 ||
      pipe2(ends.data(), O_CLOEXEC) != 0)
    return "";
  const descriptor from_child(ends[0]);
  descriptor to_parent(ends[1]);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.number(), 0);
  posix_spawn_file_actions_adddup2(&actions, to_parent.number(), 1);
  posix_spawn_file_actions_addopen(&actions, 2, "/dev/null", O_WRONLY, 0);
  std::array<const char*, 5> arguments{"addr2line", "-afiC", "-e", module.c_str(), nullptr};
  std::array<char*, 1> no_environment{};  // so no locale, preloads or symbol servers
  pid_t pid = 0;
  int failure = ENOENT;
  // binutils 2.40 names the wrong file for a header's function that comes first in a DWARF 5 unit.
  for (const char* program : {"llvm-addr2line", "addr2line"}) {
    arguments[0] = program;
    if (failure != 0)
      failure = posix_spawnp(&pid, program, &actions, nullptr, const_cast<char**>(arguments.data()),
                             no_environment.data());
  }
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return "";
  to_parent = {};

  std::string answer;
  std::array<char, 16384> chunk{};
  for (pollfd wait{from_child.number(), POLLIN, 0}; poll(&wait, 1, silence_allowed_ms) > 0;) {
    const ssize_t size = read(from_child.number(), chunk.data(), chunk.size());
    if (size <= 0) break;
    answer.append(chunk.data(), static_cast<std::size_t>(size));
  }
  kill(pid, SIGKILL);
  waitpid(pid, nullptr, 0);
  return answer;
}

// `where` is "FILE:LINE", perhaps with " (discriminator N)"; either part may be question marks.
source_place parse_place(const std::string& function, std::string_view where) {
  source_place place{function == "??" ? "" : function, "", 0};
  const std::size_t colon = where.rfind(':');
  if (colon != std::string_view::npos) {
    std::from_chars(where.data() + colon + 1, where.data() + where.size(), place.line);
  }
  if (place.line != 0) place.file = where.substr(0, colon);
  return place;
}

resolved_module resolve_module(const std::string& module, const std::set<u64>& offsets) {
  std::string addresses;
  // A return address may already belong to the next line; the byte before it is in the call.
  for (const u64 offset : offsets) addresses += text("{:#x}\n", offset - 1);
  std::istringstream answer(run_addr2line(module, addresses));
  resolved_module resolved;
  u64 address = 0;
  for (std::string line, where; std::getline(answer, line);) {
    if (line.starts_with("0x")) {
      std::from_chars(line.data() + 2, line.data() + line.size(), address, 16);
    } else if (std::getline(answer, where) && resolved[address + 1].size() < most_inlined) {
      resolved[address + 1].push_back(parse_place(line, where));
    }
  }
  return resolved;
}

// Calls visit(thread) for each thread whose stacks could be a timer's.
void each_timing_thread(const recording& recorded, auto visit) {
  const bool has_events = std::ranges::any_of(recorded.call_kinds, &call_kind::stop_event);
  for (const thread_record& thread : recorded.threads) {
    if (!recorded.processes[thread.info.process].info.interpreter &&
        (has_events || thread.reads.size() > 1))
      visit(thread, has_events);
  }
}

std::map<string_id, std::set<u64>> offsets_by_module(const recording& recorded) {
  std::vector<bool> seen(recorded.frames.size());
  std::map<string_id, std::set<u64>> wanted;
  const auto want = [&](stack_id stack, nanos process_end) {
    for (; stack != 0 && !seen[stack]; stack = recorded.frames[stack].caller) {
      seen[stack] = true;
      const frame_row& frame = recorded.frames[stack];
      const std::string& path = recorded.strings[frame.module];
      struct stat file {};
      if (is_system_module(path) || stat(path.c_str(), &file) != 0) continue;
      // A binary rebuilt since the process ran would give other code's lines.
      const nanos changed = as_nanos(file.st_mtim) - nanos(recorded.run.started_unix_ns);
      if (changed <= process_end || changed > recorded.run.wall)
        wanted[frame.module].insert(frame.offset);
    }
  };
  each_timing_thread(recorded, [&](const thread_record& thread, bool has_events) {
    const nanos end = recorded.processes[thread.info.process].info.end;
    for (const read_row& read : thread.reads) want(read.stack, end);
    if (!has_events) return;
    for (const call_row& call : thread.calls) want(recorded.call_kinds[call.kind].stack, end);
  });
  return wanted;
}

}  // namespace

void resolve_frames(recording& recorded) {
  std::map<string_id, resolved_module> modules;
  for (const auto& [module, offsets] : offsets_by_module(recorded)) {
    modules[module] = resolve_module(recorded.strings[module], offsets);
  }

  string_interner string(recorded.strings);
  std::vector<frame_row> frames(1);
  std::vector<stack_id> renumbered(recorded.frames.size());
  for (std::size_t i = 1; i < recorded.frames.size(); ++i) {
    const frame_row& bare = recorded.frames[i];
    std::vector<source_place>& places = modules[bare.module][bare.offset];
    if (places.empty()) places.emplace_back();
    renumbered[i] = renumbered[bare.caller];
    for (auto place = places.rbegin(); place != places.rend(); ++place) {
      frames.push_back({renumbered[i], bare.module, bare.offset, string(place->function),
                        string(place->file), place->line});
      renumbered[i] = static_cast<stack_id>(frames.size() - 1);
    }
  }
  recorded.frames = std::move(frames);
  for (call_kind& kind : recorded.call_kinds) kind.stack = renumbered[kind.stack];
  for (thread_record& thread : recorded.threads) {
    for (read_row& read : thread.reads) read.stack = renumbered[read.stack];
  }
}

}  // namespace kerntime
