#pragma once

#include <map>

#include "collect/debug_info.hpp"
#include "recording/journal.hpp"

namespace kerntime {

// A return address, as the recorder saw it.
struct bare_frame {
  string_id module = 0;
  u64 offset = 0;
  u64 build = 0;
};

// Gives the frames in the user's own binaries their functions, files and lines, and adds a frame
// for each inlined call.
class frame_namer {
 public:
  explicit frame_namer(journal& out) : out_(out) {}

  // The frames come outermost first, and lie inside `stack`. `seen_at` counts from 1970, and is
  // zero if they are to stay bare.
  stack_id stack_of(stack_id stack, std::span<const bare_frame> frames, nanos seen_at);

 private:
  struct binary {
    debug_info info;
    std::map<u64, std::vector<source_place>> places;  // by offset, innermost first
  };

  binary* binary_that_ran(const bare_frame& frame, nanos seen_at);

  journal& out_;
  std::map<std::tuple<string_id, u64, nanos>, binary> binaries_;  // by path, and build id or date
};

}  // namespace kerntime
