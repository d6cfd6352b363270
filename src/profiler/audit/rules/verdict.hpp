#pragma once

#include "audit/rules/wording.hpp"

namespace kerntime {

// Fills in the timer's headline and findings.
void judge(const timer_wording& say, const timer_case& evidence);

}  // namespace kerntime
