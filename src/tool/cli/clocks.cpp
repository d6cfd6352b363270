#include "cli/commands.hpp"
#include "report/clock_report.hpp"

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

  save_report(forms_of(survey), format, "");
  return status::fine;
}

}  // namespace kerntime::cli
