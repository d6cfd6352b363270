#include "collect/symbols.hpp"

#include <sys/stat.h>

#include <map>
#include <set>

#include "collect/debug_info.hpp"
#include "recording/interner.hpp"
#include "recording/modules.hpp"
#include "recording/spool/layout.hpp"

namespace kerntime {
namespace {

// By offset, innermost first.
using resolved_module = std::map<u64, std::vector<source_place>>;

resolved_module resolve_module(const std::string& module, const std::set<u64>& offsets) {
  const debug_info info(module);
  resolved_module resolved;
  // A return address may already belong to the next line; the byte before it is in the call.
  for (const u64 offset : offsets) resolved[offset] = info.places_at(offset - 1);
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
