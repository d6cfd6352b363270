// The events are read too early, and the program ends on that error.
#include <iostream>
#include <stdexcept>

void check(cudaError_t error) {
  if (error) throw std::runtime_error(cudaGetErrorString(error));
}

struct Event {
  Event() { check(cudaEventCreate(&handle)); }
  void record(cudaStream_t stream) { check(cudaEventRecord(handle, stream)); }
  cudaEvent_t handle;
};

float elapsed(const Event& from, const Event& to) {
  float ms;
  check(cudaEventElapsedTime(&ms, from.handle, to.handle));
  return ms;
}

int main() {
  const size_t bytes = 64 << 20;
  void *pinned, *device;
  check(cudaMallocHost(&pinned, bytes));
  check(cudaMalloc(&device, bytes));
  cudaStream_t stream;
  check(cudaStreamCreate(&stream));
  Event from, to;
  from.record(stream);  // wrong: event-not-ready
  check(cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, stream));
  check(cudaMemcpyAsync(pinned, device, bytes, cudaMemcpyDeviceToHost, stream));
  to.record(stream);
  std::cout << "Round trip on a stream (ms)" << std::endl;
  std::cout << elapsed(from, to) << std::endl;
}
