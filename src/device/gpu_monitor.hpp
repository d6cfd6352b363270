#pragma once

#include <future>

#include "device/device.hpp"

namespace kerntime {

// Reads a GPU's condition through NVML, where the driver has it. It never changes a setting.
class gpu_monitor {
 public:
  // NVML numbers devices differently from CUDA, so the card is found by its 16-byte UUID.
  explicit gpu_monitor(const char* uuid);
  gpu_condition read();

 private:
  std::shared_future<void*> handle_;  // NVML is slow to start, so it does that on the side
};

}  // namespace kerntime
