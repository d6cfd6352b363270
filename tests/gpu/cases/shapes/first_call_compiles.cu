// It is built as PTX alone, so the driver compiles its kernel at the first launch.
#include <chrono>
#include <cstdio>
#include <cstdlib>

#include "shapes.cuh"

__global__ void blur(float* image) {
  float x = image[threadIdx.x];
#pragma unroll
  for (int i = 1; i < 200; ++i) x = sinf(x * i) + image[i];
  image[threadIdx.x] = x;
  spin_us(1000);
}

class Stopwatch {
 public:
  void restart() { begin_ = std::chrono::steady_clock::now(); }
  long elapsed_ms() const {
    return std::chrono::duration_cast<std::chrono::milliseconds>(std::chrono::steady_clock::now() -
                                                                 begin_)
        .count();
  }

 private:
  std::chrono::steady_clock::time_point begin_;
};

int main() {
  setenv("CUDA_CACHE_DISABLE", "1", 1);  // as on the program's first run on a machine
  float* image;
  cudaMalloc(&image, 4096);
  cudaMemset(image, 0, 4096);
  Stopwatch watch;
  for (int i = 0; i < 4; ++i) {
    watch.restart();  // right
    blur<<<1, 32>>>(image);
    cudaDeviceSynchronize();
    printf("image %d: blur took %ld ms\n", i, watch.elapsed_ms());
  }
}
