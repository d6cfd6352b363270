// A suite for `kerntime diff` to judge. With SLOWER set, `arithmetic` does 5% more work.
#include <cstdlib>
#include <kerntime/bench.hpp>

#include "../examples/common.cuh"
#include "kernels.cuh"

using kerntime::bench;
using kerntime::gpu;

__global__ void histogram(const float* values, int count, int* bins) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) atomicAdd(&bins[static_cast<int>(values[i] * 4095)], 1);
}

void compute_bound(bench& b, int rounds) {
  if (std::getenv("SLOWER") != nullptr) rounds += rounds / 20;
  device_array<float> out(1024 * 256);
  b.measure(
      gpu("kernel", [&](cudaStream_t s) { arithmetic<<<1024, 256, 0, s>>>(out.data(), rounds); }));
}

void memory_bound(bench& b, int n) {
  device_array<float> values(n);
  b.measure(gpu("kernel",
                [&](cudaStream_t s) { scale<<<blocks_for(n), 256, 0, s>>>(values.data(), n, 1); }));
}

void atomics(bench& b, int n) {
  device_array<float> values(n);
  device_array<int> bins(4096);
  values.upload(random_floats(n));
  b.measure(gpu("kernel", [&](cudaStream_t s) {
    histogram<<<blocks_for(n), 256, 0, s>>>(values.data(), n, bins.data());
  }));
}

int main(int argc, char** argv) {
  kerntime::suite suite;
  suite.add("arithmetic", compute_bound, kerntime::values("rounds", {3200, 12800}))
      .add("scale", memory_bound, kerntime::values("n", {1 << 10, 1 << 20, 1 << 23, 1 << 26}))
      .add("histogram", atomics, kerntime::values("n", {1 << 16, 1 << 22}));
  return suite.run(argc, argv);
}
