#pragma once

namespace kerntime {

// The arithmetic that a kernel's FLOPs are done in, which decides their peak. tensor_fp16 includes
// bfloat16, and tensor_8bit is fp8 or int8.
enum class math_type {
  unknown,
  fp64,
  fp32,
  fp16,
  tensor_fp64,
  tensor_tf32,
  tensor_fp16,
  tensor_8bit
};

}  // namespace kerntime
