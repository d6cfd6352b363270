#pragma once

#include "compare/saved/difference.hpp"
#include "render/formats.hpp"

namespace kerntime {

reportable forms_of(const difference& found, bool all_rows);

}  // namespace kerntime
