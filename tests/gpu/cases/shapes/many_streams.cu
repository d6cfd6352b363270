// More streams than the GPU serves at once, so that most kernels wait for it and not for the host.
#include "shapes.cuh"

int main() {
  cudaStream_t streams[64];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  warm_up();
  const double t = wall_ms();  // right
  for (cudaStream_t stream : streams) spin<<<1, 1, 0, stream>>>(10 * ms);
  cudaDeviceSynchronize();
  printf("all streams: %f ms\n", wall_ms() - t);
}
