#include "cuda/occupancy.hpp"

#include <algorithm>

namespace kerntime {
namespace {

// As on every card from Volta on.
constexpr u64 warp_threads = 32, schedulers = 4, register_granule = 256;

u64 rounded_up(u64 value, u64 granule) { return (value + granule - 1) / granule * granule; }

}  // namespace

std::optional<residency> residency_of(const launch_shape& launch, const multiprocessor_room& room) {
  const u64 warps = rounded_up(launch.threads, warp_threads) / warp_threads;
  if (room.major < 7 || warps == 0 || warps > room.warps) return {};
  // A warp's registers all come from its own scheduler's quarter.
  const u64 warp_registers =
      rounded_up(std::max(launch.registers, 1U) * warp_threads, register_granule);
  const u64 by_registers = room.registers / schedulers / warp_registers * schedulers / warps;
  // From Ampere on, CUDA keeps 1 kB of each block's shared memory for itself.
  const u64 shared = room.major >= 8 ? rounded_up(u64{launch.shared_bytes} + 1024, 128)
                                     : rounded_up(launch.shared_bytes, 256);
  const u64 shared_room = launch.shared_room > 0 ? launch.shared_room : room.shared_bytes;
  const u64 by_size = std::min<u64>(room.blocks, room.warps / warps);
  const u64 blocks = std::min({by_size, by_registers, shared > 0 ? shared_room / shared : by_size});
  if (blocks == 0) return {};

  residency found{static_cast<u32>(blocks), static_cast<double>(blocks * warps) / room.warps};
  if (blocks * warps == room.warps) return found;
  found.cap = blocks == by_size        ? occupancy_cap::block_size
              : blocks == by_registers ? occupancy_cap::registers
                                       : occupancy_cap::shared_memory;
  return found;
}

}  // namespace kerntime
