#pragma once

#include <cuda.h>

namespace kerntime {

// The runtime loads each module only once. This loads halving.cu's afresh, with the calls that the
// runtime makes at a first launch.
class fresh_module {
 public:
  fresh_module() = default;
  fresh_module(const fresh_module&) = delete;
  fresh_module& operator=(const fresh_module&) = delete;
  ~fresh_module();

  // Halves one value. False if the driver refuses.
  bool load_and_launch(CUstream stream, void* value);

 private:
  CUlibrary library_ = nullptr;
};

}  // namespace kerntime
