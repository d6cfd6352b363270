// A wait for the device covers the work of a green context on it.
#include <cuda.h>

#include <cstdio>

#include "shapes.cuh"

__global__ void on_a_few_multiprocessors() { spin_us(8000); }

static CUstream partitioned_stream() {
  CUstream stream = nullptr;
#if CUDA_VERSION >= 12050
  CUdevResource whole{}, part{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx context = nullptr;
  unsigned parts = 1;
  cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM);
  cuDevSmResourceSplitByCount(&part, &parts, &whole, nullptr, 0, 16);
  cuDevResourceGenerateDesc(&description, &part, 1);
  cuGreenCtxCreate(&context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
  cuGreenCtxStreamCreate(&stream, context, CU_STREAM_NON_BLOCKING, 0);
#endif
  return stream;
}

int main() {
  cudaFree(nullptr);
  CUstream stream = partitioned_stream();
  on_a_few_multiprocessors<<<1, 1, 0, stream>>>();
  cudaStreamSynchronize(stream);
  const double began = wall_ms();  // right
  on_a_few_multiprocessors<<<1, 1, 0, stream>>>();
  cudaDeviceSynchronize();
  printf("kernel time: %f ms\n", wall_ms() - began);
}
