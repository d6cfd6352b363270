#pragma once

#include <array>
#include <atomic>
#include <ctime>

#include "recording/records.hpp"
#include "recording/spool/python_stack.hpp"

// The spool: a private folder through which recorded processes hand their records to the launcher.
// Both sides come from one build, so unlike the recording's format this layout is free to change.
//
//   records   a sparse file: `control`, and then the parts that processes have claimed, each of
//             whole pages. They are mapped shared, so whatever kills a process, what it wrote
//             survives. The launcher frees each block when it has read the block that follows it.
//   started   a FIFO that takes the pid of each process that starts CUDA
namespace kerntime::spool {

inline constexpr const char* folder_variable = "KERNTIME_SPOOL";
inline constexpr const char* records_file = "/records";
inline constexpr const char* started_file = "/started";

enum class profiler_range : u8 { follow, wait, ignore };

struct control {
  nanos monotonic_origin;
  nanos realtime_origin;
  interval window;
  u64 page_bytes;
  // Parts must end within both, which the launcher keeps up to date: the user's limit and the
  // disk's.
  std::atomic<u64> byte_limit;
  std::atomic<u64> room;
  profiler_range range;
  bool watch_output;
  bool is_stretch;
  bool counters;
  bool light;
  std::array<char, 65> host;  // another machine that sees this file shares none of its memory
  std::atomic<u32> first_pid;
  std::atomic<bool> recorder_loaded;
  std::atomic<u32> processes_lost;
  std::atomic<u32> last_process;
  std::atomic<u64> bytes_used;
};

// A read's value is spooled less what this predicts, and zigzagged, which makes most a byte or two.
inline nanos predicted_value(const control& run, const read_row& read) {
  if (read.clock == CLOCK_REALTIME) return run.realtime_origin + read.start;
  return read.clock == CLOCK_MONOTONIC ? run.monotonic_origin + read.start : 0ns;
}

// A part whose process died before filling it in stays `unused`.
enum class part_type : u32 { unused, process, thread, block };

struct part_header {
  part_type type;  // written last
  u32 bytes;
  u32 process;  // unlike a pid, this does not recur after exec
  u64 offset;
};

// The oldest kernel that has been on the GPU for a while without ending.
struct stalled_kernel {
  u32 correlation;  // written last; 0 if there is none
  op_kind kind;
};

struct process_header {
  static constexpr part_type type = part_type::process;
  part_header part;
  process_row info;  // its string ids are unset, and `end` is the last sign of life
  bool is_filled_in;
  bool driver_requested;
  bool is_quiet;  // between two windows of a light recording
  nanos quiet_ended;
  nanos blind_from;  // when CUDA came into use without being traced
  stalled_kernel stalled;
  // These two are set once CUDA is traced. The address is this header's in its own process.
  python_build python;
  address own_address;
  std::array<char, 16> task_name;
  std::array<char, 1024> program;
  std::array<char, 512> cuda_detail;
};

struct unfinished_line {
  nanos last_digit_at;  // zero while it has no digit
  u32 size;
  u32 heading;  // bytes at the front that are the line above, such as "GPU time in seconds:"
  std::array<char, 500> characters;
};

// What a thread is in the middle of, should the process end there. It passes to a later thread when
// its own ends.
struct thread_status {
  static constexpr part_type type = part_type::thread;
  part_header part;
  u32 tid;
  std::array<unfinished_line, 2> lines;  // standard output and error
  nanos open_startup;                    // zero for none
  nanos open_call;
  nanos last_return;  // of a CUDA call; zero outside the stretch that is recorded
  address python_thread;
  bool submits;
  u32 open_call_name;
  u32 last_correlation;
  u64 reads_left_out;
  u64 lines_left_out;
  bool has_unfollowed_reads;
};

// Entries, as in entries.hpp. The first says whose they are.
struct block {
  static constexpr part_type type = part_type::block;
  part_header part;
  u64 follows;  // the offset of the block that its thread filled before, or 0
  u32 size;
  std::array<char, (32 << 10) - 40> data;
};
static_assert(sizeof(block) == 32 << 10);

}  // namespace kerntime::spool
