#pragma once

#include <map>

#include "recording/recording.hpp"
#include "recording/spool/entries.hpp"
#include "recording/spool/layout.hpp"

// When a process lived, how it ended, and which stretches of it were recorded.
namespace kerntime {

// What the launcher knows of the run.
struct run_state {
  u32 pid = 0;
  nanos wall{};
  u32 exit_code = 0;  // 128 + the signal, if one ended it
  u32 signal = 0;
  std::map<u32, nanos> process_ends;  // by pid, for the CUDA processes whose end was seen
  bool unfinished = false;            // the program is still running, and `wall` is now
  std::string last_task_name = {};    // the kernel's name for the program as it ended, if known
};

// What the spool shows of one process.
struct life_signs {
  process_row info;
  std::string task_name;  // the kernel's name for it, which exec changes
  bool driver_requested = false;
  nanos blind_from{};
  nanos last_record{};
  nanos last_timing{};  // the last moment at which it may have been timing something
};

struct process_life {
  process_row info;
  nanos seen_until = never;  // set if what became of it afterwards is unknown
};

// `replaced_at` is when the next process with its pid began, if one did.
process_life settle_life(const life_signs& signs, nanos replaced_at, const run_state& run);

// `marks` are its calls to cudaProfilerStart and Stop, in order.
std::vector<window_row> windows_of(const process_life& life, std::span<const spool::mark> marks,
                                   const spool::control& control);

bool is_running(u32 pid);

}  // namespace kerntime
