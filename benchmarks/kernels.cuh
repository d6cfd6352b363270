#pragma once

#include "../tests/gpu/cases/cases.cuh"

// Its time is proportional to `rounds`, and it fills the GPU, so it meets the noise that real work
// does.
__global__ void arithmetic(float* out, int rounds) {
  float x = threadIdx.x;
  for (int i = 0; i < rounds; ++i) x = x * 0.999f + 0.5f;
  out[blockIdx.x * blockDim.x + threadIdx.x] = x;
}
