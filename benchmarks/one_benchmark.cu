// For the cost of compiling: the same small program, with kerntime and, under -DPLAIN, without.
#include <cstdio>
#include <vector>
#ifndef PLAIN
#include <kerntime/bench.hpp>
#endif

__global__ void square(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= x[i];
}

int main(int argc, char** argv) {
  const int n = 1000;
  std::vector<float> x(n, 1);
  float* dx = nullptr;
  cudaMalloc(&dx, n * sizeof(float));
  cudaMemcpy(dx, x.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  const auto launch = [&](cudaStream_t s) { square<<<4, 256, 0, s>>>(dx, n); };
#ifdef PLAIN
  launch(nullptr);
  return std::printf("%s %d\n", argv[argc - 1], cudaDeviceSynchronize()) < 0;
#else
  kerntime::suite suite;
  suite.add("square", [&](kerntime::bench& b) { b.measure(kerntime::gpu("kernel", launch)); });
  return suite.run(argc, argv);
#endif
}
