// Both events lie in the profiler's range, and are read after it.
#include <cuda_profiler_api.h>

#include <cstdio>

#include "shapes.cuh"

__global__ void relax() { spin_us(5000); }

int main() {
  cudaEvent_t begun, done;
  cudaEventCreate(&begun);
  cudaEventCreate(&done);
  relax<<<1, 1>>>();
  cudaDeviceSynchronize();
  cudaProfilerStart();
  cudaEventRecord(begun);  // wrong: wrong-unit
  relax<<<1, 1>>>();
  cudaEventRecord(done);
  cudaEventSynchronize(done);
  cudaProfilerStop();
  float elapsed = 0;
  cudaEventElapsedTime(&elapsed, begun, done);
  printf("kernel time: %f seconds\n", elapsed);

  // This reading is of work outside the range, and must not be taken for the one above.
  cudaEventRecord(done);
  cudaEventSynchronize(done);
  cudaEventElapsedTime(&elapsed, begun, done);
}
