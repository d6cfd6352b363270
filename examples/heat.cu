// A whole program for `kerntime compare`: heat spreads over a plate, on the CPU or on the GPU.
//   kerntime compare --check-output --tolerance 1e-4 'heat cpu' 'heat gpu'
#include <cstdio>
#include <numeric>
#include <string>

#include "common.cuh"

constexpr int side = 4096;
constexpr int steps = 1000;

__host__ __device__ inline float relaxed(const float* at) {
  return 0.2f * (at[0] + at[-1] + at[1] + at[-side] + at[side]);
}

__global__ void relax(const float* from, float* to) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y + 1;
  if (x < side - 1) to[y * side + x] = relaxed(from + y * side + x);
}

TUNED_FOR_CPU void relax_row(const float* __restrict__ from, float* __restrict__ to) {
#pragma omp simd
  for (int x = 1; x < side - 1; ++x) to[x] = relaxed(from + x);
}

void on_cpu(std::vector<float>& plate) {
  std::vector<float> next = plate;
  for (int step = 0; step < steps; ++step) {
#pragma omp parallel for
    for (int y = 1; y < side - 1; ++y) relax_row(&plate[y * side], &next[y * side]);
    plate.swap(next);
  }
}

bool on_gpu(std::vector<float>& plate) {
  if (!has_gpu()) return false;
  device_array<float> even(plate.size()), odd(plate.size());
  even.upload(plate);
  odd.upload(plate);
  const dim3 blocks(blocks_for(side), side - 2);
  for (int step = 0; step < steps; step += 2) {
    relax<<<blocks, 256>>>(even.data(), odd.data());
    relax<<<blocks, 256>>>(odd.data(), even.data());
  }
  even.download(plate);
  return cudaDeviceSynchronize() == cudaSuccess;
}

int main(int argc, char** argv) {
  const std::string where = argc == 2 ? argv[1] : "";
  std::vector<float> plate(side * side, 20);
  std::fill_n(plate.begin(), side, 1000);
  if (where == "cpu") {
    on_cpu(plate);
  } else if (where != "gpu" || !on_gpu(plate)) {
    std::fputs("Give 'cpu'; or 'gpu', on a machine that has one.\n", stderr);
    return 2;
  }
  std::printf("mean temperature %.5f\n",
              std::accumulate(plate.begin(), plate.end(), 0.0) / plate.size());
}
