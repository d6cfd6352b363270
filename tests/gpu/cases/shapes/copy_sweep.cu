// The copies differ in size on purpose.
#include "shapes.cuh"

int main() {
  char *on_host, *on_gpu;
  cudaMallocHost(&on_host, 64 << 20);
  cudaMalloc(&on_gpu, 64 << 20);
  cudaMemcpy(on_gpu, on_host, 64 << 20, cudaMemcpyHostToDevice);
  for (int megabytes = 1; megabytes <= 64; megabytes *= 2) {
    double t = wall_ms();  // right
    for (int i = 0; i < 10; ++i)
      cudaMemcpy(on_gpu, on_host, megabytes << 20, cudaMemcpyHostToDevice);
    printf("upload of %d MiB: %.5f ms\n", megabytes, (wall_ms() - t) / 10);
  }
}
