#pragma once

#include "recording/recording.hpp"

namespace kerntime {

// Gives the frames in the user's own binaries their functions, files and lines, using LLVM's or
// binutils' addr2line, and adds a frame for each inlined call. Without addr2line they stay
// addresses.
void resolve_frames(recording& recorded);

}  // namespace kerntime
