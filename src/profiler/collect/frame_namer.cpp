#include "collect/frame_namer.hpp"

#include <sys/stat.h>

#include "recording/modules.hpp"

namespace kerntime {

// A binary that was rebuilt since would give other code's lines. Without a build id, its date
// tells.
frame_namer::binary* frame_namer::binary_that_ran(const bare_frame& frame, nanos seen_at) {
  constexpr std::size_t most_open = 64;
  const std::string& path = out_.shared.strings[frame.module];
  if (seen_at == 0ns || is_system_module(path)) return nullptr;
  nanos changed{};
  if (frame.build == 0) {
    struct stat file {};
    if (stat(path.c_str(), &file) != 0) return nullptr;
    changed = as_nanos(file.st_mtim);
    if (changed > seen_at && changed <= read_clock(CLOCK_REALTIME)) return nullptr;
  }
  const std::tuple key(frame.module, frame.build, changed);
  auto found = binaries_.find(key);
  if (found == binaries_.end()) {
    if (binaries_.size() == most_open) binaries_.clear();
    found = binaries_.emplace(key, binary{debug_info(path), {}}).first;
  }
  return found->second.info.build_id() == frame.build || frame.build == 0 ? &found->second
                                                                          : nullptr;
}

stack_id frame_namer::stack_of(stack_id stack, std::span<const bare_frame> frames, nanos seen_at) {
  for (const bare_frame& frame : frames) {
    binary* source = binary_that_ran(frame, seen_at);
    if (source == nullptr) {
      stack = out_.frame({stack, frame.module, frame.offset});
      continue;
    }
    std::vector<source_place>& places = source->places[frame.offset];
    // A return address may already belong to the next line; the byte before it is in the call.
    if (places.empty()) places = source->info.places_at(frame.offset - 1);
    for (auto place = places.rbegin(); place != places.rend(); ++place) {
      stack = out_.frame({stack, frame.module, frame.offset, out_.string(place->function),
                          out_.string(place->file), place->line});
    }
  }
  return stack;
}

}  // namespace kerntime
