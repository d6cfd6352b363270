// Observes where a process begins, and where it starts to exit.

#include "inject/lifecycle.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "inject/gpu_tracing.hpp"
#include "inject/loader_hooks.hpp"
#include "inject/python_frames.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

// exit() runs its thread's thread-local destructors before any atexit handler or static destructor.
struct exit_observer {
  ~exit_observer() {
    if (syscall(SYS_gettid) != getpid()) return;
    note_exit_start();
    // Decoding the counters needs libraries whose destructors are about to run.
    if (attached() && settings().counters) finish_gpu_tracing();
  }
};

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
  note_first_modules();
  thread_log::prepare();
  attach(std::getenv(spool::folder_variable));
  if (attached() && is_interpreted()) find_python();
  std::at_quick_exit(note_exit);  // that runs no destructors, and passes the hook on _exit by
  // Otherwise the driver is loading the recorder, on some other thread.
  if (attached() && syscall(SYS_gettid) == getpid()) {
    [[maybe_unused]] static thread_local const exit_observer observer;
  }
}

[[gnu::destructor]] void on_unload() { note_exit(); }

}  // namespace

void note_exit_start() {
  spool::process_header* live = existing_header();
  if (live == nullptr || live->info.exit_start > 0ns) return;
  live->info.exit_start = now();
  account_for_lost_thread();
  const entry_guard guard;
  if (thread_log* log = guard ? thread_log::existing() : nullptr) log->polls.flush(*log);
}

KERNTIME_HOOK void _exit(int status) {
  note_exit();
  for (;;) syscall(SYS_exit_group, status);
}

KERNTIME_HOOK void _Exit(int status) noexcept { _exit(status); }

}  // namespace kerntime::recorder
