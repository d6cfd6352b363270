// Sorts batches of changing size, with CUB's scratch space allocated for each.
#include <cub/device/device_radix_sort.cuh>

#include "loops.cuh"

__global__ void make_keys(unsigned* keys, int count, unsigned seed) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) keys[i] = (i + seed) * 2654435761u;
}

void sort(const unsigned* keys, unsigned* sorted, int count, void* kept) {
  std::size_t bytes = 0;
  void* scratch = kept;
  cub::DeviceRadixSort::SortKeys(nullptr, bytes, keys, sorted, count);
  if (kept == nullptr) cudaMalloc(&scratch, bytes);  // blame: allocation
  cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted, count);
  if (kept == nullptr) cudaFree(scratch);  // blame: allocation
}

int main(int argc, char** argv) {
  constexpr int most = 24 << 20;
  unsigned *keys = zeros<unsigned>(most), *sorted = zeros<unsigned>(most);
  void* kept = is_fixed(argc, argv) ? zeros<unsigned>(2 * most) : nullptr;
  for (timed_steps step(300); step.next();) {
    const int count = most - ((step.number + 6) % 5 << 20);
    make_keys<<<count / 1024, 1024>>>(keys, count, step.number);
    sort(keys, sorted, count, kept);
  }
}
