// Records one stretch of a process that was started normally. The recorder is then loaded late, so
// none of its hooks on clocks and output is reached: it sees only CUDA's calls and the GPU's work.

#include "inject/gpu_tracing.hpp"
#include "inject/lifecycle.hpp"
#include "inject/loader_hooks.hpp"
#include "inject/python_frames.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

constinit const process_state* last_stretch = nullptr;
constinit bool is_stuck = false;  // in CUPTI, whose state cannot then be trusted

}  // namespace

// False if the spool cannot be used.
KERNTIME_HOOK bool kerntime_begin_stretch(const char* folder, bool cuda_is_running) {
  const entry_guard guard;
  if (is_stuck) return false;
  if (last_stretch != nullptr) thread_log::forget_all(*std::exchange(last_stretch, nullptr));
  note_new_modules();
  find_python();
  attach(folder);
  thread_log* log = thread_log::current();
  if (log == nullptr) {
    detach();
    return false;
  }
  begin_gpu_stretch(cuda_is_running);
  log->write_span(span_type::recorder, 0ns, now());
  return true;
}

KERNTIME_HOOK bool kerntime_traces_gpu() {
  return existing_header() != nullptr && this_process().tracing_gpu && !is_cut();
}

// The benchmark library shares CUPTI. Each tells the other if that must stay attached.
KERNTIME_HOOK bool kerntime_end_stretch(bool cupti_stays) {
  spool::process_header* live = existing_header();
  if (live == nullptr) return cupti_stays;  // as in a child that was forked meanwhile
  note_exit_start();
  const entry_guard guard;
  const nanos ended = now();
  is_stuck = !end_gpu_stretch(cupti_stays);
  // The stretch lasts until the GPU's last records are in, but the wait for them is no exit.
  if (thread_log* log = thread_log::current()) log->write_span(span_type::recorder, ended, now());
  live->info.exit_start = live->info.end = now();
  live->info.ended = ending::exited;
  last_stretch = &this_process();
  detach();
  return cupti_stays;
}

}  // namespace kerntime::recorder
