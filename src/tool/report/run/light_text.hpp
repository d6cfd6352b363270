#pragma once

#include "base/json_text.hpp"
#include "report/run/run_document.hpp"

// What a report says of the steps between a light recording's windows.
namespace kerntime {

// How many they were, what they took, and how that has moved.
std::string quiet_steps_text(const loop_summary& steps, const quiet_steps& quiet);
doc::curves quiet_steps_chart(const quiet_steps& quiet);
json quiet_steps_json(const quiet_steps& quiet);

}  // namespace kerntime
