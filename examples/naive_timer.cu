// Times a kernel the way that many first CUDA programs do, and gets it wrong. Run it under
// kerntime.
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void square(float* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] *= values[i];
}

int main() {
  const int count = 1000;
  const std::size_t bytes = count * sizeof(float);
  std::vector<float> values(count, 3.0f);
  float* on_gpu = nullptr;
  if (const cudaError_t status = cudaMalloc(&on_gpu, bytes); status != cudaSuccess) {
    std::fprintf(stderr, "no usable GPU: %s\n", cudaGetErrorString(status));
    return 1;
  }
  cudaMemcpy(on_gpu, values.data(), bytes, cudaMemcpyHostToDevice);

  const auto start = std::chrono::steady_clock::now();
  square<<<(count + 255) / 256, 256>>>(on_gpu, count);
  const auto stop = std::chrono::steady_clock::now();
  std::printf("kernel time: %f ms\n",
              std::chrono::duration<double, std::milli>(stop - start).count());

  cudaMemcpy(values.data(), on_gpu, bytes, cudaMemcpyDeviceToHost);
  cudaFree(on_gpu);
  return values.back() == 9.0f ? 0 : 1;
}
