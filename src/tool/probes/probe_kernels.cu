#include <array>
#include <utility>

#include "probes/probe_kernels.hpp"

namespace kerntime {
namespace {

__global__ void halve(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5F; }

template <unsigned>
__global__ void fresh() {}

template <unsigned... Number>
auto each_fresh(std::integer_sequence<unsigned, Number...> /*numbers*/) {
  return std::array<void (*)(), sizeof...(Number)>{fresh<Number>...};
}

}  // namespace

void launch_halving(cudaStream_t stream, float* values, unsigned blocks) {
  halve<<<blocks, halving_threads, 0, stream>>>(values);
}

void launch_fresh(cudaStream_t stream, unsigned number) {
  const auto kernel = each_fresh(std::make_integer_sequence<unsigned, fresh_kernels>()).at(number);
  kernel<<<1, 1, 0, stream>>>();
}

}  // namespace kerntime
