// Loading the kernel is under a fifth of the reading, unless tracing slows it.
#include "shapes.cuh"

int main() {
  cudaFree(nullptr);
  double t = wall_ms();  // right
  spin<<<1, 1>>>(800 * us);
  cudaDeviceSynchronize();
  printf("kernel time: %f ms\n", wall_ms() - t);
}
