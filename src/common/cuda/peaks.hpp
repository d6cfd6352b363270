#pragma once

#include <array>
#include <string_view>

#include "kerntime/math_type.hpp"

namespace kerntime {

// The dense FLOPs that one multiprocessor does in a cycle, with a multiply-add as two. It is zero
// where the card lacks that arithmetic, or kerntime does not know. `capability` is 90 for 9.0.
double flops_per_cycle(std::string_view card, int capability, math_type math);

inline constexpr std::array math_names{
    "", "fp64", "fp32", "fp16", "tensor-fp64", "tensor-tf32", "tensor-fp16", "tensor-8bit"};
inline const char* name_of(math_type math) { return math_names[static_cast<std::size_t>(math)]; }

}  // namespace kerntime
