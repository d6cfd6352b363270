#pragma once

#include <string_view>

#include "inject/hook.hpp"
#include "inject/shelter.hpp"
#include "recording/spool/layout.hpp"

// This process's side of the spool.
namespace kerntime::recorder {

// What a child must not inherit. The kernel zeroes it in every child, however that was forked, and
// before any handler of pthread_atfork's has run.
struct process_state {
  std::atomic<spool::process_header*> header;
  std::atomic<bool> cut;
  std::atomic<bool> tracing_gpu;
  std::atomic<bool> quiet;
  std::atomic<u32> windows_closed;
  std::atomic<u32> stacks_taken;  // a bit for each of the shelter's
  u32 pid;
  nanos start;
  spin_lock lock;
  thread_log* free_logs;
  thread_log* last_log_made;
};
extern constinit process_state* current_process;
inline process_state& this_process() { return *current_process; }

// clock_gettime, past kerntime's own hook.
int read_system_clock(clockid_t clock, timespec* value);

// Finds the spool. Without one the recorder stays inert.
void attach(const char* folder);
// Nothing more is recorded, until the next attach().
void detach();
bool attached();

// These need attached().
const spool::control& settings();
nanos now();
bool is_interpreted();

bool within_window(nanos moment);
bool within_profiler_range();
// Between two windows of a light recording. Only clocks and output are then recorded.
inline bool is_quiet() { return this_process().quiet.load(std::memory_order_relaxed); }
void set_quiet(bool quiet);
inline u32 window_number() { return this_process().windows_closed.load(std::memory_order_relaxed); }
inline bool is_traced(nanos moment) { return within_window(moment) && !is_quiet(); }
void enter_profiler_range(bool inside);

// Enters the process in the spool on first use. Null if that fails.
spool::process_header* header();
// Null unless it is there and is this process's own: a vfork child shares it.
spool::process_header* existing_header();

// From now on CUDA is in use but cannot be seen.
void give_up_on_cuda(cuda_state why, std::string_view detail);
void announce_cuda_process();

// The process records nothing after this moment.
void cut_recording(cut_reason reason, nanos moment);
inline bool is_cut() { return this_process().cut.load(std::memory_order_relaxed); }

// Call it sheltered. If there is no room, it gives null and cuts the recording.
spool::part_header* add_part(spool::part_type type, std::size_t bytes, spool::part_header* near);

template <class Part>
Part* add_part(spool::part_header* near = nullptr) {
  return reinterpret_cast<Part*>(add_part(Part::type, sizeof(Part), near));
}

}  // namespace kerntime::recorder
