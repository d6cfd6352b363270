#include "probes/halving.hpp"

extern "C" __global__ void kerntime_internal_halve(float* values) {
  values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5F;
}

void kerntime::launch_halving(cudaStream_t stream, float* values, unsigned blocks) {
  kerntime_internal_halve<<<blocks, halving_threads, 0, stream>>>(values);
}
