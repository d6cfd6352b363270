// The timer misses long copies, and a tiny kernel.
#include "shapes.cuh"

int main() {
  char *on_host, *on_gpu;
  cudaMallocHost(&on_host, 128 << 20);
  cudaMalloc(&on_gpu, 128 << 20);
  warm_up();
  double t = wall_ms();  // wrong: unwaited-work
  for (int i = 0; i < 8; ++i) cudaMemcpyAsync(on_gpu, on_host, 128 << 20, cudaMemcpyHostToDevice);
  spin<<<1, 1>>>(2 * us);
  printf("upload and compute: %f ms\n", wall_ms() - t);
  cudaDeviceSynchronize();
}
