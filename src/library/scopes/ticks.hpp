#pragma once

#include <atomic>
#include <cstdint>

// The scopes' clock. Where the processor's counter is steady, reading it costs a fraction of what
// the system's clock does. Neither way passes the recorder's hooks: these are not the program's
// timers.
namespace kerntime {

// Set by the first read, if the counter will do.
inline std::atomic<bool> ticks_are_the_counter{false};
std::int64_t read_ticks_slowly();

inline std::int64_t read_ticks() {
#ifdef __x86_64__
  if (ticks_are_the_counter.load(std::memory_order_relaxed))
    return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
#endif
  return read_ticks_slowly();
}

// Measured against the monotonic clock, over all the time since the first read.
double nanoseconds_per_tick();

}  // namespace kerntime
