// Filters frames that arrive in pinned memory, on one stream.
#include "loops.cuh"

constexpr int pixels = 6 << 20;

__global__ void brighten(float* frame) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float value = frame[i];
  for (int round = 0; round < 150; ++round) value = __sinf(value) + 0.5f;
  frame[i] = value;
}

int main(int argc, char** argv) {
  const bool fixed = is_fixed(argc, argv);
  float *arrived = nullptr, *frames[2] = {zeros<float>(pixels), zeros<float>(pixels)};
  cudaMallocHost(&arrived, pixels * sizeof(float));
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (timed_steps step(300); step.next();) {
    const int turn = fixed ? step.number & 1 : 0;
    constexpr auto way = cudaMemcpyHostToDevice;
    cudaMemcpyAsync(frames[turn], arrived, pixels * 4, way, streams[turn]);  // blame: overlap
    brighten<<<pixels / 1024, 1024, 0, streams[turn]>>>(frames[turn]);
  }
}
