// What the examples share. Without a GPU these do nothing, so that the CPU sides still run.
#pragma once

#include <cuda_runtime.h>

#include <random>
#include <stdexcept>
#include <vector>

// Vectorised for AVX2 where the processor has it.
#if defined(__x86_64__) && !defined(__CUDA_ARCH__)
#define TUNED_FOR_CPU __attribute__((target_clones("arch=haswell", "avx2", "default")))
#else
#define TUNED_FOR_CPU
#endif

inline bool has_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

template <class T>
class device_array {
 public:
  explicit device_array(std::size_t size) : size_(size) {
    if (has_gpu() && cudaMalloc(&data_, size * sizeof(T)) != cudaSuccess)
      throw std::runtime_error("the GPU is out of memory");
  }
  device_array(const device_array&) = delete;
  device_array& operator=(const device_array&) = delete;
  ~device_array() { cudaFree(data_); }

  T* data() { return data_; }
  std::size_t size() const { return size_; }

  void upload(const std::vector<T>& from, cudaStream_t stream = nullptr) {
    cudaMemcpyAsync(data_, from.data(), size_ * sizeof(T), cudaMemcpyHostToDevice, stream);
  }
  void download(std::vector<T>& to, cudaStream_t stream = nullptr) const {
    cudaMemcpyAsync(to.data(), data_, size_ * sizeof(T), cudaMemcpyDeviceToHost, stream);
  }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};

inline std::vector<float> random_floats(std::size_t count, float least = 0, float most = 1) {
  std::minstd_rand random(count);
  std::uniform_real_distribution<float> uniform(least, most);
  std::vector<float> values(count);
  for (float& value : values) value = uniform(random);
  return values;
}

inline unsigned blocks_for(std::size_t count, unsigned threads = 256) {
  return static_cast<unsigned>((count + threads - 1) / threads);
}
