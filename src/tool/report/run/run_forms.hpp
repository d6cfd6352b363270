#pragma once

#include "render/formats.hpp"
#include "report/run/run_document.hpp"

namespace kerntime {

// `footer` ends the forms that people read. Pictures need a summary that was made with them.
reportable forms_of(const stored_run& stored, const summary& run, const report_detail& detail,
                    const std::string& footer = "");

// The parts, for run_forms.cpp. docs/formats.md describes both.
void render_csv(const summary& run, const report_detail& detail, const text_sink& write);
void render_perfetto(const stored_run& stored, const summary& run, const text_sink& write);

}  // namespace kerntime
