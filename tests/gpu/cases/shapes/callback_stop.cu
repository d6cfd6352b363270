// The timer stops in a callback, on one of the driver's threads.
#include "shapes.cuh"

double began;

void finished(void*) { printf("kernel time: %f seconds\n", wall_ms() - began); }

int main() {
  warm_up();
  began = wall_ms();
  spin<<<1, 1>>>(5 * ms);
  cudaLaunchHostFunc(nullptr, finished, nullptr);
  cudaDeviceSynchronize();
}
