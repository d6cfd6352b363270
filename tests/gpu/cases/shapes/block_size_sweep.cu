// The largest block of a sweep fails to launch, and so looks fastest.
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "shapes.cuh"

using Clock = std::chrono::high_resolution_clock;
using Span = std::pair<Clock::time_point, Clock::time_point>;

__global__ void score_poses() { spin_us(2000 + blockDim.x); }

void check(cudaError_t error) {
  if (error) throw std::runtime_error(cudaGetErrorString(error));
}

std::vector<Span> run(int block) {
  std::vector<Span> spans;
  for (int i = 0; i < 10; ++i) {
    auto from = Clock::now();  // wrong: failed-launch
    score_poses<<<1, block>>>();
    check(cudaDeviceSynchronize());
    auto to = Clock::now();
    spans.emplace_back(from, to);
  }
  return spans;
}

int main() {
  check(cudaSetDevice(0));
  double best_ms = 1e9;
  int best_block = 0;
  for (int block = 2; block <= 2048; block *= 2) {
    const auto spans = run(block);
    double sum = 0;
    for (size_t i = 2; i < spans.size(); ++i)  // the first two warm up
      sum += std::chrono::duration<double, std::milli>(spans[i].second - spans[i].first).count();
    const double mean = sum / (spans.size() - 2);
    printf("- { block: %d, mean_ms: %.3f, gflops: %.3f }\n", block, mean, 5000 / mean);
    if (mean < best_ms) best_ms = mean, best_block = block;
  }
  printf("best: { block: %d, mean_ms: %.3f }\n", best_block, best_ms);
}
