#pragma once

#include "base/files.hpp"
#include "render/document.hpp"

namespace kerntime {

// Colour is for terminals, unless NO_COLOR is set.
bool wants_colour(const output& destination);

// For a terminal of 80 columns.
void render_text(const doc::document& report, bool colour, const text_sink& write);

}  // namespace kerntime
