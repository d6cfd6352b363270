#pragma once

#include "collect/child.hpp"
#include "collect/spool_folder.hpp"
#include "recording/recording.hpp"

namespace kerntime {

// Turns a finished run's spool into a recording. Its frames are still bare addresses, and it holds
// every line that the recorder kept.
recording assemble_recording(const spool_folder& spool, const finished_run& run,
                             const std::vector<std::string>& command);

}  // namespace kerntime
