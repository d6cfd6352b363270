// The timer spans main, but its label names one operation.
#include "shapes.cuh"

int main() {
  double t = wall_ms();  // wrong: one-time-cost
  spin<<<1, 1>>>(1 * ms);
  cudaDeviceSynchronize();
  printf("one convolution takes %f ms\n", wall_ms() - t);
}
