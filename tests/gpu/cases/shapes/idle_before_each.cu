// The GPU idles between the events while the host prepares the launch.
#include <algorithm>
#include <cstdio>
#include <vector>

#include "shapes.cuh"

__global__ void decode_step() { spin_us(4); }

void dispatch() {  // a framework checks its arguments before each launch
  for (volatile int i = 0; i < 12000; i = i + 1) {
  }
  decode_step<<<1, 1>>>();
}

template <class Body>
float median_ms(Body body, int repeats) {
  void* flush;
  cudaMalloc(&flush, 512 << 20);
  std::vector<cudaEvent_t> starts(repeats), stops(repeats);
  for (int i = 0; i < repeats; ++i) cudaEventCreate(&starts[i]), cudaEventCreate(&stops[i]);
  for (int i = 0; i < 10; ++i) body();
  for (int i = 0; i < repeats; ++i) {
    cudaMemsetAsync(flush, 0, 512 << 20);
    cudaDeviceSynchronize();
    cudaEventRecord(starts[i]);  // wrong: too-short
    body();
    cudaEventRecord(stops[i]);
  }
  cudaDeviceSynchronize();
  std::vector<float> times(repeats);
  for (int i = 0; i < repeats; ++i) cudaEventElapsedTime(&times[i], starts[i], stops[i]);
  std::sort(times.begin(), times.end());
  return times[repeats / 2];
}

int main() { printf("decode_step: latency %.4f ms\n", median_ms(dispatch, 101)); }
