#pragma once

#include "render/document.hpp"

namespace kerntime {

// GitHub's flavour.
void render_markdown(const doc::document& report, const text_sink& write);

}  // namespace kerntime
