#include <unistd.h>

#include "cli/commands.hpp"
#include "report/clock_report.hpp"
#include "report/text_renderer.hpp"

namespace kerntime::cli {

int clocks(const std::string& format) {
  clock_survey survey;
  survey.host = survey_host_clocks();
  if (gpu_count() > 0) {
    survey_gpu(*open_gpu(current_gpu()), survey);
  } else {
    survey.why_no_gpu = why_no_gpu();
  }
  recommend(survey);

  output out(STDOUT_FILENO, "standard output");
  if (format == "json") {
    out.write(clocks_json(survey));
  } else {
    render_text(describe_clocks(survey), wants_colour(out),
                [&](std::string_view bytes) { out.write(bytes); });
  }
  out.commit();
  return status::fine;
}

}  // namespace kerntime::cli
