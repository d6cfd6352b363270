#pragma once

#include <atomic>
#include <cerrno>
#include <cstdint>

#include "base/time.hpp"

// Code in this folder runs inside the user's process, often inside its allocator, its signal
// handlers or a CUDA call. docs/inside-the-program.md states the rules that it keeps.
#define KERNTIME_HOOK extern "C" __attribute__((visibility("default")))

// For a name that the system's headers may turn into a macro or an inline function, depending on
// build flags. The hook has a name of its own, and takes its symbol from an assembler label.
#define KERNTIME_HOOK_AS(symbol, result, parameters)          \
  KERNTIME_HOOK result hook_##symbol parameters asm(#symbol); \
  result hook_##symbol parameters

namespace kerntime::recorder {

class thread_log;
using address = std::uintptr_t;

inline address word_at(address place) {
  return *reinterpret_cast<const address*>(place);  // NOLINT(performance-no-int-to-ptr)
}

// Where a hook was called from.
struct call_site {
  address frame;
  address return_address;
};

// Must be inlined into the hook itself.
[[gnu::always_inline]] inline call_site caller() {
  return {reinterpret_cast<address>(__builtin_frame_address(0)),
          reinterpret_cast<address>(__builtin_return_address(0))};
}

struct thread_flags {
  thread_log* log;
  nanos passed_over_since;  // when a hook first found the recorder busy, if it still is
  int cuda_depth;
  unsigned depth_counted_in;  // callbacks may be turned off in the middle of a call
  bool busy;  // inside the recorder, so a hook reached from here only passes through
  bool resolving;
  bool sheltered;
  bool unwinding;
};
extern constinit thread_local thread_flags this_thread;

void note_passed_over();

// Guards against re-entry and leaves errno as it was. False when already inside the recorder.
class entry_guard {
 public:
  entry_guard() : first_(!this_thread.busy), saved_errno_(errno) {
    this_thread.busy = true;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (!first_) note_passed_over();
  }
  entry_guard(const entry_guard&) = delete;
  entry_guard& operator=(const entry_guard&) = delete;
  ~entry_guard() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (first_) {
      this_thread.busy = false;
      this_thread.passed_over_since = 0ns;
    }
    errno = saved_errno_;
  }

  explicit operator bool() const { return first_; }

 private:
  bool first_;
  int saved_errno_;
};

}  // namespace kerntime::recorder
