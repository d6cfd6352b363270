#pragma once

#include <string>

#include "base/integers.hpp"

namespace kerntime {

// "error 700, illegal address". The runtime and the driver agree on these numbers.
std::string cuda_error_text(u32 status);

}  // namespace kerntime
