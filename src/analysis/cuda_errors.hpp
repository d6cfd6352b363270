#pragma once

#include <string>

#include "recording/records.hpp"

namespace kerntime {

// "error 700, illegal address". The runtime and the driver agree on these numbers.
std::string cuda_error_text(u32 status);

// The kernel itself went wrong, and the context is dead from then on.
inline bool is_device_fault(u32 status) {
  return status == 700 || status == 702 || status == 710 || (status >= 714 && status <= 719);
}

}  // namespace kerntime
