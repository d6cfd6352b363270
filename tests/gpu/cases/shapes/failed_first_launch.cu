// The first launch fails, though CUDA has been started.
#include "shapes.cuh"

int main() {
  cudaFree(nullptr);
  double t = wall_ms();                 // wrong: failed-launch
  spin<<<dim3(1, 70000), 1>>>(1 * ms);  // a grid's y is at most 65,535
  cudaDeviceSynchronize();
  printf("kernel time: %f ms\n", wall_ms() - t);
}
