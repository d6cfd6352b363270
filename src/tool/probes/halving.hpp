#pragma once

#include <cuda_runtime_api.h>

namespace kerntime {

inline constexpr unsigned halving_threads = 256;

// Each thread halves one value.
void launch_halving(cudaStream_t stream, float* values, unsigned blocks);

}  // namespace kerntime
