#pragma once

#include "analysis/run_tables.hpp"

namespace kerntime {

struct advice {
  std::string kind;
  nanos at_stake{};
  std::string message;
};

// Only what is material, with the most time at stake first.
std::vector<advice> find_advice(const run_tables& tables);

}  // namespace kerntime
