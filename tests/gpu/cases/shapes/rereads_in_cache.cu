// The timer is sound, but the data is so small that the bandwidth is the cache's.
#include <cstdio>

#include "shapes.cuh"

constexpr int count = 4096, passes = 20'000, blocks = 528, threads = 256;

__global__ void sum_again(const float4* in, float* out, int last) {
  float sum = 0;
  for (int pass = 0; pass < passes; ++pass) {
    const float4 v = in[(threadIdx.x + pass * threads) & last];  // unknown, so no load is left out
    sum += v.x + v.y + v.z + v.w;
  }
  out[blockIdx.x * threads + threadIdx.x] = sum;
}

int main() {
  float4* in;
  float* out;
  cudaMalloc(&in, count * sizeof(float4));
  cudaMalloc(&out, blocks * threads * sizeof(float));
  sum_again<<<blocks, threads>>>(in, out, count - 1);
  cudaDeviceSynchronize();
  const double began = wall_ms();  // right
  sum_again<<<blocks, threads>>>(in, out, count - 1);
  cudaDeviceSynchronize();
  const double elapsed = wall_ms() - began;
  printf("memory bandwidth: %.0f GB/s\n",
         1e-6 * blocks * threads * passes * sizeof(float4) / elapsed);
}
