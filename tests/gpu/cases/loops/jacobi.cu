// Jacobi sweeps, with the change read back after each one.
#include <utility>

#include "loops.cuh"

constexpr int side = 1024;

__global__ void sweep(const float* from, float* to) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, at = y * side + x;
  if (x > 0 && x < side - 1 && y > 0 && y < side - 1)
    to[at] = 0.25f * (from[at - 1] + from[at + 1] + from[at - side] + from[at + side]) + 1;
}

__global__ void compare(const float* from, const float* to, float* change) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < side * side; i += gridDim.x * blockDim.x)
    sum += fabsf(to[i] - from[i]);
  if (threadIdx.x % 32 == 0) atomicAdd(change, sum);
}

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  float *from = zeros<float>(side * side), *to = zeros<float>(side * side);
  float *change = zeros<float>(1), seen = 0;
  for (timed_steps step(3000); step.next(); std::swap(from, to)) {
    sweep<<<dim3(side / 256, side), 256>>>(from, to);
    compare<<<64, 256>>>(from, to, change);
    if (!fixed || step.number % 200 == 0)
      cudaMemcpy(&seen, change, sizeof seen, cudaMemcpyDeviceToHost);  // blame: wait
  }
}
