#pragma once

#include "report/run_document.hpp"
#include "report/text_renderer.hpp"

namespace kerntime {

// One JSON object, whose keys docs/json.md lists. Bytes that are not UTF-8 become U+FFFD.
void render_json(const summary& run, const report_detail& detail, const text_sink& write);

}  // namespace kerntime
