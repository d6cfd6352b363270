#pragma once

#include "session/summary.hpp"

namespace kerntime {

// Why the audit may have missed a wrong timer: a sentence for each cause. A stretch that the user
// left out on purpose is none.
std::vector<std::string> gaps_in_audit(const summary& run);

}  // namespace kerntime
