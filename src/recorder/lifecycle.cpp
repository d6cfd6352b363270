// Observes where a process begins, where it turns to CUDA, and where it starts to exit.

#include "recorder/lifecycle.hpp"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "recorder/thread_log.hpp"
#include "recording/modules.hpp"

namespace kerntime::recorder {
namespace {

constinit thread_local nanos driver_request{};
constinit next_definition<void*(const char*, int)> next_dlopen("dlopen");

// exit() runs its thread's thread-local destructors before any atexit handler or static destructor.
struct exit_observer {
  ~exit_observer() {
    if (syscall(SYS_gettid) == getpid()) note_exit_start();
  }
};

void in_forked_child() {
  abandon_gpu_tracing_in_child();
  thread_log::forget_all_in_child();
  restart_in_child();
}

void note_exit() {
  spool::process_header* live = existing_header();
  if (live == nullptr) return;
  note_exit_start();
  finish_gpu_tracing();
  live->info.end = now();
  live->info.ended = ending::exited;
}

[[gnu::constructor]] void on_load() {
  const entry_guard guard;
  attach();
  if (!attached()) return;
  thread_log::prepare();
  pthread_atfork(nullptr, nullptr, in_forked_child);
  // Otherwise the driver is loading the recorder, on some other thread.
  if (syscall(SYS_gettid) == getpid()) {
    [[maybe_unused]] static thread_local const exit_observer observer;
  }
}

[[gnu::destructor]] void on_unload() { note_exit(); }

[[gnu::noinline]] void note_library(const char* path) {
  const entry_guard guard;
  if (!guard || path == nullptr || !attached() || !file_name(path).starts_with("libcuda.so"))
    return;
  const nanos moment = now();
  if (driver_request == 0ns || moment - driver_request > 20ms) driver_request = moment;
  spool::process_header* live = header();
  if (live == nullptr || std::exchange(live->driver_requested, true)) return;
  const char* injected = std::getenv("CUDA_INJECTION64_PATH");
  if (injected != nullptr && !contains(injected, "kerntime_recorder")) {
    give_up_on_cuda(cuda_state::other_profiler, injected);
  }
}

}  // namespace

nanos driver_requested_at() { return driver_request; }

void note_exit_start() {
  spool::process_header* live = existing_header();
  if (live == nullptr || live->info.exit_start > 0ns) return;
  live->info.exit_start = now();
  const entry_guard guard;
  if (guard && this_thread.log != nullptr) this_thread.log->polls.flush(*this_thread.log);
}

// This must end in a tail call: dlopen takes the search path ($ORIGIN, RUNPATH) from its caller.
KERNTIME_HOOK void* dlopen(const char* path, int flags) noexcept {
  note_library(path);
  return next_dlopen.address()(path, flags);
}

KERNTIME_HOOK void _exit(int status) {
  note_exit();
  for (;;) syscall(SYS_exit_group, status);
}

KERNTIME_HOOK void _Exit(int status) noexcept { _exit(status); }

}  // namespace kerntime::recorder
