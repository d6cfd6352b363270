#include "cli/commands.hpp"
#include "report/diff_report.hpp"

namespace kerntime::cli {

int diff(const diff_request& request) {
  check_spares_inputs(request.output, {request.old_file, request.new_file});
  const figure_set before = read_figures(request.old_file);
  const figure_set after = read_figures(request.new_file);
  const difference found =
      find_difference(request.old_file, before, request.new_file, after, request.how);
  save_report(forms_of(found, request.all), request.format, request.output);
  return found.fails_gate() ? status::gate_failed : status::fine;
}

}  // namespace kerntime::cli
