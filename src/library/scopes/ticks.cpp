#include "scopes/ticks.hpp"

#include <dlfcn.h>

#include <ctime>
#include <fstream>
#include <string>

#include "base/time.hpp"

namespace kerntime {
namespace {

constexpr std::int64_t shortest_baseline_ns = 200'000;

std::int64_t monotonic_ns() {
  static const auto read = [] {
    void* libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
    void* found = libc != nullptr ? dlsym(libc, "clock_gettime") : nullptr;
    return found != nullptr ? reinterpret_cast<decltype(&clock_gettime)>(found) : &clock_gettime;
  }();
  timespec time{};
  read(CLOCK_MONOTONIC, &time);
  return as_nanos(time).count();
}

std::int64_t counter() {
#ifdef __x86_64__
  return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
#else
  return monotonic_ns();
#endif
}

// The kernel keeps time by the counter only if it has found it steady, and alike on every core.
bool counter_is_steady() {
  std::string source;
  std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
  return source == "tsc";
}

struct both_clocks {
  std::int64_t ticks = 0;
  std::int64_t nanoseconds = 0;

  // The narrowest of a few tries, in case the thread is interrupted between the reads.
  both_clocks() {
    for (std::int64_t tries = 0, narrowest = INT64_MAX; tries < 4; ++tries) {
      const std::int64_t before = counter(), time = monotonic_ns(), width = counter() - before;
      if (width >= narrowest) continue;
      narrowest = width;
      ticks = before + width / 2;
      nanoseconds = time;
    }
  }
};

struct tick_source {
  bool uses_counter = counter_is_steady();
  both_clocks origin;
};

const tick_source& source() {
  static const tick_source chosen;
  return chosen;
}

}  // namespace

std::int64_t read_ticks_slowly() {
  if (!source().uses_counter) return monotonic_ns();
  ticks_are_the_counter.store(true, std::memory_order_relaxed);
  return counter();
}

double nanoseconds_per_tick() {
  if (!source().uses_counter) return 1;
  both_clocks now;
  while (now.nanoseconds - source().origin.nanoseconds < shortest_baseline_ns) now = {};
  return static_cast<double>(now.nanoseconds - source().origin.nanoseconds) /
         static_cast<double>(now.ticks - source().origin.ticks);
}

}  // namespace kerntime
