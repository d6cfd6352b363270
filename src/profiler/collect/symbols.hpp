#pragma once

#include "recording/recording.hpp"

namespace kerntime {

// Gives the frames in the user's own binaries their functions, files and lines, and adds a frame
// for each inlined call.
void resolve_frames(recording& recorded);

}  // namespace kerntime
