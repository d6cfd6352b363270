#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/run/run_document.hpp"

namespace kerntime {

// One JSON object, whose keys docs/json.md lists.
void render_json(const summary& run, const report_detail& detail, const text_sink& write);

// Parts of it that a job's report shares.
nlohmann::ordered_json ledger_json(const ledger& lines);
nlohmann::ordered_json timer_json(const timer& t);

}  // namespace kerntime
