#pragma once

#include <atomic>
#include <cstdint>

#include "base/time.hpp"

// For the recorder's slow paths, which take locks and need more stack than a hook may use.
namespace kerntime::recorder {

// While this lives, the thread runs no handler and cannot be cancelled, so it cannot fork or jump
// away either. Signals stay pending.
class signals_held {
 public:
  signals_held();
  signals_held(const signals_held&) = delete;
  signals_held& operator=(const signals_held&) = delete;
  ~signals_held();

 private:
  std::uint64_t before_ = 0;
};

void run_sheltered(void* data, void (*work)(void*));

// Runs `work` with signals held, on a stack of the recorder's own.
template <class Work>
void sheltered(Work work) {
  run_sheltered(&work, [](void* data) { (*static_cast<Work*>(data))(); });
}

// Unlike nanosleep, this is no cancellation point.
void nap(nanos length);

// Take it only with signals held.
class spin_lock {
 public:
  void lock() {
    // Sleeping, unlike yielding, lets a holder of lower priority run.
    while (held_.exchange(true, std::memory_order_acquire)) nap(10us);
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace kerntime::recorder
