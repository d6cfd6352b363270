// The label says that this is the host's time in the calls.
#include "shapes.cuh"

int main() {
  warm_up();
  double t = wall_ms();  // right
  for (int i = 0; i < 5; ++i) spin<<<1, 1>>>(1 * ms);
  printf("host time inside CUDA API calls: %.4f ms\n", wall_ms() - t);
  cudaDeviceSynchronize();
}
