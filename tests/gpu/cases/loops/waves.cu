// A healthy loop: three long kernels, and a wait that costs next to nothing.
#include "loops.cuh"

constexpr int cells = 96 << 20;

template <int Field>
__global__ void update(float* own, const float* other) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < cells; i += gridDim.x * blockDim.x)
    own[i] += 0.1f * Field * other[i];
}

int main() {
  float *pressure = zeros<float>(cells), *flow = zeros<float>(cells), *heat = zeros<float>(cells);
  for (timed_steps step(200); step.next();) {
    update<1><<<2048, 256>>>(pressure, flow);
    update<2><<<2048, 256>>>(flow, heat);
    update<3><<<2048, 256>>>(heat, pressure);
    cudaDeviceSynchronize();
  }
}
