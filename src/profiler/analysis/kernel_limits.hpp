#pragma once

#include "kerntime/kernel_limit.hpp"
#include "recording/recording.hpp"

namespace kerntime {

// Equal for the same kernel with the same launch on the same card, on any stream.
inline auto launch_identity(const op_kind& o) {
  return std::tuple(o.name, o.device, o.grid_x, o.grid_y, o.grid_z, o.block_x, o.block_y, o.block_z,
                    o.shared_bytes);
}

// What limits the launches of this shape, which take about `typical`.
kernel_limit limit_of(const recording& recorded, const op_kind& shape, nanos typical);

}  // namespace kerntime
