#pragma once

#include <string>

#include "base/integers.hpp"

namespace kerntime {

struct source_location {
  std::string file;  // empty without debug information
  u32 line = 0;
  std::string function;
  std::string module;
  u64 offset = 0;

  bool operator==(const source_location&) const = default;
};

}  // namespace kerntime
