#pragma once

#include <cuda_runtime_api.h>

namespace kerntime {

inline constexpr unsigned halving_threads = 256, fresh_kernels = 27;

// Each thread halves one value.
void launch_halving(cudaStream_t stream, float* values, unsigned blocks);
// One of the empty kernels, each of which is loaded at its first launch.
void launch_fresh(cudaStream_t stream, unsigned number);

}  // namespace kerntime
