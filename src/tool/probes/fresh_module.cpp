#include "probes/fresh_module.hpp"

#include <dlfcn.h>

#include <array>

asm(".pushsection .rodata\n.balign 8\nkerntime_halving_image: .incbin \"" KERNTIME_HALVING_IMAGE
    "\"\n.popsection");
extern "C" const char kerntime_halving_image;

namespace kerntime {
namespace {

template <class Function>
Function* driver_function(const char* name) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(driver, name));
}

}  // namespace

fresh_module::~fresh_module() {
  if (library_ != nullptr) driver_function<decltype(cuLibraryUnload)>("cuLibraryUnload")(library_);
}

bool fresh_module::load_and_launch(CUstream stream, void* value) {
  static const auto load = driver_function<decltype(cuLibraryLoadData)>("cuLibraryLoadData");
  static const auto find = driver_function<decltype(cuLibraryGetKernel)>("cuLibraryGetKernel");
  static const auto launch = driver_function<decltype(cuLaunchKernel)>("cuLaunchKernel");
  CUkernel kernel = nullptr;
  std::array<void*, 1> arguments{static_cast<void*>(&value)};
  return load(&library_, &kerntime_halving_image, nullptr, nullptr, 0, nullptr, nullptr, 0) ==
             CUDA_SUCCESS &&
         find(&kernel, library_, "kerntime_internal_halve") == CUDA_SUCCESS &&
         launch(reinterpret_cast<CUfunction>(kernel), 1, 1, 1, 1, 1, 1, 0, stream, arguments.data(),
                nullptr) == CUDA_SUCCESS;
}

}  // namespace kerntime
