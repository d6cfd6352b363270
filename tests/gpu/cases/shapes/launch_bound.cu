// The first timer lacks a wait, but misses only the last kernel.
#include "shapes.cuh"

int main() {
  warm_up();
  double t = wall_ms();  // wrong: unwaited-work
  for (int i = 0; i < 2000; ++i) spin<<<1, 1>>>(1 * us);
  printf("kernel time: %f ms\n", wall_ms() - t);
  cudaDeviceSynchronize();

  double again = wall_ms();  // right
  for (int i = 0; i < 2000; ++i) spin<<<1, 1>>>(1 * us);
  cudaDeviceSynchronize();
  printf("kernel time, repaired: %f ms\n", wall_ms() - again);
}
