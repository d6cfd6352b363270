#pragma once

#include "compare/commands/comparison.hpp"
#include "render/formats.hpp"

namespace kerntime {

reportable forms_of(const comparison& compared);

}  // namespace kerntime
