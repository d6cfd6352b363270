#pragma once

#include <map>

#include "collect/spool_folder.hpp"
#include "recording/recording.hpp"

namespace kerntime {

struct finished_run {
  u32 pid = 0;
  nanos wall{};
  u32 exit_code = 0;  // 128 + the signal, if one ended it
  u32 signal = 0;
  std::map<u32, nanos> process_ends;  // by pid, for the CUDA processes whose end was seen
  bool unfinished = false;            // the program is still running, and `wall` is now
  std::string last_task_name = {};    // the kernel's name for the program as it ended, if known
};

// Turns a run's spool into a recording. Its frames are still bare addresses, and it holds
// every line that the recorder kept.
recording assemble_recording(const spool_folder& spool, const finished_run& run,
                             const std::vector<std::string>& command);

}  // namespace kerntime
