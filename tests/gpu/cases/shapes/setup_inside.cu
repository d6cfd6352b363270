// Each timer claims a kernel's time, but is mostly allocation or host code.
#include "shapes.cuh"

#include <vector>

void with_allocation() {
  void* staging;
  double t = wall_ms();  // wrong: includes-host-work
  cudaMallocHost(&staging, 64 << 20);
  spin<<<1, 1>>>(1 * ms);
  cudaDeviceSynchronize();
  printf("kernel time: %f ms\n", wall_ms() - t);
}

void with_host_loop() {
  double t = wall_ms();  // wrong: includes-host-work
  std::vector<float> input(16 << 20, 1.0f);
  spin<<<1, 1>>>(1 * ms + input.back());
  cudaDeviceSynchronize();
  printf("kernel time again: %f ms\n", wall_ms() - t);
}

int main() {
  warm_up();
  with_allocation();
  with_host_loop();
}
