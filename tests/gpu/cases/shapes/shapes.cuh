// Each program here has the shape of some real one. A comment on a timer's first line gives its
// verdict, which is model-labelled.
#pragma once

#include "../cases.cuh"

__device__ inline void spin_us(std::uint64_t length) {
  const std::uint64_t start = global_time_ns();
  while (global_time_ns() - start < length * us) {
  }
}

inline double wall_ms() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}
