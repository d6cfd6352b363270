#pragma once

#include "base/json_text.hpp"
#include "session/summary.hpp"

namespace kerntime {

// The keys "file", "line" and "function", each null if it is not known.
json line_json(const source_location& where);
json line_cost_json(const line_summary& line);
json steps_json(const loop_summary& steps);
json advice_json(const advice& given);

}  // namespace kerntime
