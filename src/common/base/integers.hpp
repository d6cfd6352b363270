#pragma once

#include <cstdint>

namespace kerntime {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

}  // namespace kerntime
