// CUDA's start-up hides that a copy is not waited for, and cuBLAS starts inside its first product.
#include "shapes.cuh"

#include <cublas_v2.h>

int main() {
  constexpr int n = 4096;
  constexpr size_t bytes = sizeof(float) * n * n;
  float *on_host, *a, *c;
  double t = wall_ms();  // wrong: unwaited-work
  cudaMallocHost(&on_host, bytes);
  cudaMalloc(&a, bytes);
  cudaMemcpyAsync(a, on_host, bytes, cudaMemcpyHostToDevice);
  printf("copy time: %f ms\n", wall_ms() - t);

  cudaMalloc(&c, bytes);
  cublasHandle_t handle;
  cublasCreate(&handle);
  cudaDeviceSynchronize();
  const float one = 1, zero = 0;
  t = wall_ms();  // wrong: one-time-cost
  cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1024, 1024, 1024, &one, a, n, a, n, &zero, c, n);
  cudaDeviceSynchronize();
  printf("product: %f ms\n", wall_ms() - t);
}
