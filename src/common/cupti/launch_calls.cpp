#include "cupti/launch_calls.hpp"

#include <dlfcn.h>

namespace kerntime {

void* driver_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver != nullptr ? dlsym(driver, name) : nullptr;
}

std::optional<unsigned> local_bytes_of(const launch_call& kernel) {
  static const auto attribute =
      reinterpret_cast<decltype(&cuFuncGetAttribute)>(driver_function("cuFuncGetAttribute"));
  static const auto function_of =
      reinterpret_cast<decltype(&cuKernelGetFunction)>(driver_function("cuKernelGetFunction"));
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
