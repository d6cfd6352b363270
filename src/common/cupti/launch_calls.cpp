#include "cupti/launch_calls.hpp"

namespace kerntime {

std::optional<unsigned> local_bytes_of(const cupti_library& loaded, const launch_call& kernel) {
  const auto attribute = loaded.cuFuncGetAttribute;
  const auto function_of = loaded.cuKernelGetFunction;
  if (attribute == nullptr || function_of == nullptr || kernel.handle == nullptr) return {};
  // A launch takes either kind of handle, and nothing but trying tells them apart.
  void* handle = const_cast<void*>(kernel.handle);
  auto* function = static_cast<CUfunction>(handle);
  int bytes = 0;
  const auto ask = [&] {
    return attribute(&bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function) == CUDA_SUCCESS;
  };
  if (ask() || (function_of(&function, static_cast<CUkernel>(handle)) == CUDA_SUCCESS && ask()))
    return static_cast<unsigned>(bytes);
  return {};
}

}  // namespace kerntime
