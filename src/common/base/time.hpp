#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <ctime>
#include <utility>

namespace kerntime {

// A length of time, or a moment given as the time since the run began.
using nanos = std::chrono::nanoseconds;
using namespace std::chrono_literals;

// Later than any moment of a run, with room left to add to it.
inline constexpr nanos never{std::int64_t{1} << 60};

struct interval {
  nanos start{};
  nanos end{};

  nanos length() const { return std::max(end - start, 0ns); }
  bool empty() const { return end <= start; }
  bool contains(nanos moment) const { return start <= moment && moment < end; }
  bool contains(interval other) const { return start <= other.start && other.end <= end; }
  interval clipped(interval to) const { return {std::max(start, to.start), std::min(end, to.end)}; }
  interval hull(interval and_this) const {
    return {std::min(start, and_this.start), std::max(end, and_this.end)};
  }
  bool operator==(const interval&) const = default;
};

inline nanos as_nanos(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + nanos(time.tv_nsec);
}

// Not for code inside a recorded program, where clock_gettime is the recorder's own hook.
inline nanos read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return as_nanos(time);
}

inline double as_double(nanos time) { return static_cast<double>(time.count()); }

// Zero when there is no whole.
inline double ratio(nanos part, nanos whole) {
  return whole > 0ns ? as_double(part) / as_double(whole) : 0.0;
}

inline nanos rounded_nanos(double count) {
  return nanos{std::llround(std::clamp(count, -as_double(never), as_double(never)))};
}

inline nanos scaled(nanos time, double factor) { return rounded_nanos(as_double(time) * factor); }

inline nanos per(nanos total, std::uint64_t count) {
  return count == 0 ? 0ns : total / static_cast<std::int64_t>(count);
}

}  // namespace kerntime
