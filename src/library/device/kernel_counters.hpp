#pragma once

#include "device/device.hpp"

namespace kerntime {

// Runs `work` a few times under the hardware counters, each time after `prepare`. Both must leave
// the GPU idle, and `work` takes about `length`.
counted_work count_on(const gpu_facts& gpu, const std::function<void()>& prepare,
                      const std::function<void()>& work, duration length);

}  // namespace kerntime
