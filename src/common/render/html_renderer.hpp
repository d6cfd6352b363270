#pragma once

#include "render/document.hpp"

namespace kerntime {

// One file that fetches nothing and runs no script.
void render_html(const doc::document& report, const text_sink& write);

}  // namespace kerntime
