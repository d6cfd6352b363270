#pragma once

#include "model/run_index.hpp"

namespace kerntime {

// Something that the recording lacks, in one sentence.
struct notice {
  std::string kind;
  std::string message;
  bool makes_incomplete = true;
  bool hides_timers = false;  // though the rest is complete
};

std::vector<notice> find_notices(const run_index& run);

}  // namespace kerntime
