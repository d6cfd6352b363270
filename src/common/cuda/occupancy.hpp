#pragma once

#include <optional>

#include "base/integers.hpp"

// How many of a kernel's blocks a card holds at once.
namespace kerntime {

// What one multiprocessor has. All zero where it was not recorded.
struct multiprocessor_room {
  u32 major = 0;  // of its compute capability
  u32 warps = 0;
  u32 blocks = 0;
  u32 registers = 0;
  u32 shared_bytes = 0;
};

struct launch_shape {
  u64 blocks = 0;
  u64 threads = 0;
  u32 registers = 0;
  u32 shared_bytes = 0;
  u32 shared_room = 0;  // a multiprocessor's, if the program chose how much is cache instead
  std::optional<u32> local_bytes = {};
};

enum class occupancy_cap : u8 { none, registers, shared_memory, block_size };

struct residency {
  u32 blocks = 0;  // on one multiprocessor
  double occupancy = 0;
  occupancy_cap cap = occupancy_cap::none;
};

// Nothing if the card is not described, or could not hold one block.
std::optional<residency> residency_of(const launch_shape& launch, const multiprocessor_room& room);

}  // namespace kerntime
