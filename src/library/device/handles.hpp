#pragma once

#include <cuda_runtime_api.h>

#include "base/format.hpp"
#include "device/device.hpp"

// The runtime's results as exceptions, and its handles as owners.
namespace kerntime {

template <class Error = cuda_error>
void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  const char* remedy =
      std::is_same_v<Error, refused_call>
          ? "Check the grid, the block and the shared memory of each launch, and the calls in and "
            "before the benchmark"
          : "Check the launches and calls in and before the benchmark; compute-sanitizer can find "
            "a kernel's fault";
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion)
    remedy =
        "Build with a CUDA toolkit that supports this GPU, and name its architecture with -arch";
  throw Error(text("CUDA error {} ({})", cudaGetErrorName(status), cudaGetErrorString(status)),
              remedy);
}

template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

template <class Handle>
owned<Handle> make(cudaError_t (*destroy)(Handle), auto create) {
  Handle handle = nullptr;
  check(create(&handle));
  return {handle, destroy};
}

}  // namespace kerntime
