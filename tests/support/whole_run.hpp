#pragma once

#include "session/summary.hpp"

namespace kerntime::testing {

// A recording with all of its rows in memory, for a test to look into or change.
struct whole_run {
  recording recorded;
  slice rows;
};

whole_run read_whole(const stored_run& stored);
std::string file_of(const whole_run& run);

// These throw as reading a file does.
stored_run open_bytes(std::string_view bytes);
stored_run open_recording(const std::string& path);

inline summary summary_of(const whole_run& run, bool each_thread = false) {
  return summarise(open_bytes(file_of(run)), each_thread);
}

}  // namespace kerntime::testing
