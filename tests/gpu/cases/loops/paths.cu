// Prices options along paths whose random numbers come from the host.
#include <random>

#include "loops.cuh"

constexpr int paths = 1 << 17;

__global__ void walk(const float* shocks, float* prices) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float price = 1;
  for (int day = 0; day < 2000; ++day) price *= __expf(1e-3f * shocks[(i + 32 * day) % paths]);
  prices[i] += price;
}

static void draw(float* shocks, std::minstd_rand& source) {
  for (int i = 0; i < paths; ++i) shocks[i] = source() * 1e-9f - 1;  // blame: host
}

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  float *drawn = nullptr, *shocks = zeros<float>(paths), *prices = zeros<float>(paths);
  cudaMallocHost(&drawn, paths * sizeof(float));
  std::minstd_rand source;
  draw(drawn, source);
  for (timed_steps step(500); step.next();) {
    cudaMemcpy(shocks, drawn, paths * sizeof(float), cudaMemcpyHostToDevice);
    walk<<<paths / 256, 256>>>(shocks, prices);
    if (!fixed) draw(drawn, source);  // blame: host
  }
}
