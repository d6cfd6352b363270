#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cerrno>

// Code in this folder runs inside the user's process, often inside its allocator, its signal
// handlers or a CUDA call. It never throws or aborts, and the hooks never allocate.
#define KERNTIME_HOOK extern "C" __attribute__((visibility("default")))

namespace kerntime::recorder {

class thread_log;

struct thread_flags {
  thread_log* log;
  int cuda_depth;
  bool recording;  // inside the recorder, so a hook reached from here only passes through
  bool resolving;
  bool in_mpi;
};

// Initial-exec, since the general model may allocate on a thread's first access.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local thread_flags this_thread;

// Guards against re-entry and leaves errno as it was. False when already inside the recorder.
class entry_guard {
 public:
  entry_guard() : first_(!this_thread.recording), saved_errno_(errno) {
    this_thread.recording = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  entry_guard(const entry_guard&) = delete;
  entry_guard& operator=(const entry_guard&) = delete;
  ~entry_guard() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (first_) this_thread.recording = false;
    errno = saved_errno_;
  }

  explicit operator bool() const { return first_; }

 private:
  bool first_;
  int saved_errno_;
};

// The definition that a hook stands in front of.
template <class Function>
class next_definition {
 public:
  constexpr explicit next_definition(const char* name) : name_(name) {}

  // Null only when reached from within a look-up, as through an allocator that reads the clock.
  Function* address() {
    Function* found = address_.load(std::memory_order_relaxed);
    if (found == nullptr && !this_thread.resolving) {
      const entry_guard guard;
      this_thread.resolving = true;
      found = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name_));
      this_thread.resolving = false;
      address_.store(found, std::memory_order_relaxed);
    }
    return found;
  }

 private:
  const char* name_;
  std::atomic<Function*> address_{nullptr};
};

}  // namespace kerntime::recorder
