#pragma once

#include "render/formats.hpp"
#include "session/job/job.hpp"

namespace kerntime {

reportable forms_of(const job_summary& job, bool all_rows);

// For job_report.cpp.
void render_json(const job_summary& job, const text_sink& write);
void render_csv(const job_summary& job, const text_sink& write);

}  // namespace kerntime
