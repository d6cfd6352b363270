#pragma once

#include <array>
#include <atomic>
#include <ctime>

#include "recording/records.hpp"

// The spool: a private folder through which recorded processes hand their records to the launcher.
// Both sides come from one build, so unlike the recording's format this layout is free to change.
//
//   control      settings, and the bytes used so far; shared by all processes
//   started      a FIFO that takes the pid of each process that starts CUDA
//   PID-N.live   a process's header, then a slot per thread. Mapped shared, so whatever kills the
//                process, what it wrote here survives.
//   PID-N.data   slots that filled up, appended
namespace kerntime::spool {

inline constexpr const char* folder_variable = "KERNTIME_SPOOL";

enum class profiler_range : u8 { follow, wait, ignore };

struct control {
  nanos monotonic_origin;
  nanos realtime_origin;
  interval window;
  u64 byte_limit;
  profiler_range range;
  bool watch_output;
  std::atomic<u32> first_pid;
  std::atomic<bool> recorder_loaded;
  std::atomic<u32> processes_lost;
  std::atomic<u64> bytes_used;
};

// A read's value is spooled less what this predicts, and zigzagged, which makes most a byte or two.
inline nanos predicted_value(const control& run, const read_row& read) {
  if (read.clock == CLOCK_REALTIME) return run.realtime_origin + read.start;
  return read.clock == CLOCK_MONOTONIC ? run.monotonic_origin + read.start : 0ns;
}

struct process_header {
  std::atomic<bool> ready;
  process_row info;  // its string ids are unset, and `end` is the last sign of life
  bool driver_requested;
  nanos blind_from;  // when CUDA came into use without being traced
  std::array<char, 1024> program;
  std::array<char, 512> cuda_detail;
};

struct unfinished_line {
  nanos last_digit_at;  // zero while it has no digit
  u32 size;
  u32 heading;  // bytes at the front that are the line above, such as "GPU time in seconds:"
  std::array<char, 500> characters;
};

struct block_header {
  u32 tid;
  u32 slot;
  u32 sequence;  // tells a block that was appended but not yet cleared from its slot
  u32 size;
};

// Parts of the live file start at multiples of this, which suits pages of up to 64 KiB.
inline constexpr std::size_t part_bytes = 1 << 16;
inline constexpr std::size_t slot_data_bytes = 30 << 10;

struct slot {
  std::array<unfinished_line, 2> lines;  // standard output and error
  // What the thread is in the middle of, should the process end there. Zero for nothing.
  nanos open_startup;
  nanos open_call;
  u32 open_call_name;
  u64 reads_left_out;
  u64 lines_left_out;
  block_header block;
  std::array<char, slot_data_bytes> data;  // directly after `block`, to be appended in one write
};
static_assert(sizeof(slot) <= part_bytes && sizeof(process_header) <= part_bytes);

}  // namespace kerntime::spool
