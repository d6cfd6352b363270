// Each program here runs a loop `before` or `after` the fix for its one fault, and prints its mean
// step. A comment that starts with "blame:" marks each line that the advice may name, and its kind.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>

inline bool is_fixed(int argc, char** argv) { return argc > 1 && !std::strcmp(argv[1], "after"); }

template <class Value>
Value* zeros(std::size_t count) {
  Value* values = nullptr;
  cudaMalloc(&values, count * sizeof(Value));
  cudaMemset(values, 0, count * sizeof(Value));
  return values;
}

// for (timed_steps step(100); step.next();) runs a warm-up and then 100 measured steps.
class timed_steps {
 public:
  explicit timed_steps(int count) : count_(count) {}

  bool next() {
    if (++number != 0 && number != count_) return true;
    if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess) std::exit(1);
    const auto now = std::chrono::steady_clock::now();
    if (number == count_)
      std::printf("steps %d step_ns %ld\n", count_, (now - began_).count() / count_);
    began_ = now;
    return number == 0;
  }

  int number = -6;

 private:
  int count_;
  std::chrono::steady_clock::time_point began_;
};
