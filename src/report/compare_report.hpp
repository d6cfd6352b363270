#pragma once

#include "compare/comparison.hpp"
#include "render/formats.hpp"

namespace kerntime {

reportable forms_of(const comparison& compared);

}  // namespace kerntime
