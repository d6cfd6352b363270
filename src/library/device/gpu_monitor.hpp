#pragma once

#include "device/device.hpp"

namespace kerntime {

// Reads a GPU's condition through NVML, where the driver has it. It never changes a setting.
class gpu_monitor {
 public:
  // NVML numbers devices differently from CUDA, so the card is found by its 16-byte UUID.
  explicit gpu_monitor(const char* uuid);
  gpu_condition read();

 private:
  void* card_ = nullptr;
  void* instance_ = nullptr;  // the card itself, unless MIG has divided it
};

}  // namespace kerntime
