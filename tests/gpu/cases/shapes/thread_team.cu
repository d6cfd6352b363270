// Four threads launch, and the main thread waits for them all.
#include "shapes.cuh"

int main() {
  warm_up();
  double t = wall_ms();  // right
#pragma omp parallel for num_threads(4)
  for (int part = 0; part < 4; ++part) spin<<<1, 1>>>(5 * ms);
  cudaDeviceSynchronize();
  printf("kernel time: %f ms\n", wall_ms() - t);
}
