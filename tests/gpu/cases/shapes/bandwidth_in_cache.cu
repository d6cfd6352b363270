// Only a rate is printed.
#include <sys/time.h>

#include <algorithm>
#include <cstdio>
#include <vector>

__global__ void copy_scaled(float4* out, const float4* in, size_t n) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    const float4 v = in[i];
    out[i] = {2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w};
  }
}

static double seconds() {
  timeval t;
  gettimeofday(&t, nullptr);
  return t.tv_sec + t.tv_usec * 1e-6;
}

int main() {
  float4 *in, *out;
  cudaMalloc(&in, 256 << 20);
  cudaMalloc(&out, 256 << 20);
  printf("buffer     memory bandwidth\n");
  for (size_t megabytes : {12, 256}) {
    const size_t n = (megabytes << 20) / sizeof(float4);
    std::vector<double> rates;
    copy_scaled<<<1056, 256>>>(out, in, n);
    for (int sample = 0; sample < 7; ++sample) {
      cudaDeviceSynchronize();
      const double t1 = seconds();  // right
      for (int i = 0; i < 50; ++i) copy_scaled<<<1056, 256>>>(out, in, n);
      cudaDeviceSynchronize();
      const double t2 = seconds();
      rates.push_back(50 * 2.0 * n * sizeof(float4) / (t2 - t1) * 1e-9);
    }
    std::sort(rates.begin(), rates.end());
    printf("%4zu MB  %8.0f GB/s\n", megabytes, rates[3]);
  }
}
