// Tunes one kernel in three steps. Run it with --counters to see what limits each.
#include <kerntime/bench.hpp>

#include "common.cuh"

constexpr unsigned rows = 8192, columns = 8192;

__device__ float warp_sum(float sum) {
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  return sum;
}

__global__ void thread_for_each_row(const float* x, float* sums) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (unsigned i = 0; i < columns; ++i) sum += x[row * columns + i];
  sums[row] = sum;
}

// Neighbouring threads now read neighbouring values.
__global__ void warp_for_each_row(const float* x, float* sums) {
  float sum = 0;
#pragma unroll 1
  for (unsigned i = threadIdx.x; i < columns; i += 32) sum += x[blockIdx.x * columns + i];
  sum = warp_sum(sum);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

// A block holds eight warps, and each thread loads four values at once.
__global__ void wide_loads(const float4* x, float* sums) {
  const unsigned row = blockIdx.x * 8 + threadIdx.x / 32;
  float sum = 0;
  for (unsigned i = threadIdx.x % 32; i < columns / 4; i += 32) {
    const float4 four = x[row * (columns / 4) + i];
    sum += four.x + four.y + four.z + four.w;
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) sums[row] = sum;
}

void row_sums(kerntime::bench& b) {
  if (!b.has_gpu()) return b.skip("it needs a GPU.");
  device_array<float> x(rows * columns), sums(rows);
  x.upload(random_floats(x.size(), -1, 1));
  const auto* wide = reinterpret_cast<const float4*>(x.data());
  const auto step = [&](const char* name, auto launch) {
    return kerntime::gpu(name, launch).output(sums).tolerance(1e-4, 1e-3);
  };
  b.bytes(x.size() * sizeof(float)).flops(x.size()).math(kerntime::math_type::fp32);
  b.compare(
      step("thread",
           [&](cudaStream_t s) {
             thread_for_each_row<<<rows / 256, 256, 0, s>>>(x.data(), sums.data());
           }),
      step("warp",
           [&](cudaStream_t s) { warp_for_each_row<<<rows, 32, 0, s>>>(x.data(), sums.data()); }),
      step("wide",
           [&](cudaStream_t s) { wide_loads<<<rows / 8, 256, 0, s>>>(wide, sums.data()); }));
}

int main(int argc, char** argv) {
  kerntime::suite suite;
  suite.add("row_sums", row_sums);
  return suite.run(argc, argv);
}
