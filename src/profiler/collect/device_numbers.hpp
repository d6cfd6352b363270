#pragma once

#include <map>
#include <optional>
#include <set>

#include "recording/spool/entries.hpp"

namespace kerntime {

using gpu_uuid = std::pair<u64, u64>;

// One number for each GPU of a run, though CUDA_VISIBLE_DEVICES may make every process call its own
// GPU 0. A GPU keeps the number that its first process gave it, unless another GPU has that.
class device_numbers {
 public:
  u32 assign(const spool::gpu& device) {
    if (device.uuid_low == 0 && device.uuid_high == 0) return device.device;
    const auto [known, is_new] =
        by_uuid_.try_emplace({device.uuid_low, device.uuid_high}, device.device);
    while (is_new && !taken_.insert(known->second).second) ++known->second;
    return known->second;
  }

  std::optional<gpu_uuid> uuid_of(u32 number) const {
    for (const auto& [uuid, assigned] : by_uuid_) {
      if (assigned == number) return uuid;
    }
    return {};
  }

 private:
  std::map<gpu_uuid, u32> by_uuid_;
  std::set<u32> taken_;
};

}  // namespace kerntime
