#include "report/run/run_forms.hpp"

#include "report/run/run_json.hpp"
#include "results/google_benchmark.hpp"

namespace kerntime {

reportable forms_of(const stored_run& stored, const summary& run, const report_detail& detail,
                    const std::string& footer) {
  const auto describe = [&run, detail, footer](bool /*with_pictures*/) {
    doc::document report = describe_run(run, detail);
    if (!footer.empty())
      report.push_back({"", doc::tone::plain, {doc::paragraph{footer, 0, doc::tone::quiet}}});
    return report;
  };
  const auto kernels = [&run](const text_sink& write) {
    std::vector<exported_benchmark> rows;
    rows.reserve(run.kernels.size());
    for (const kernel_summary& k : run.kernels)
      rows.push_back({k.name, {k.median}, k.median, k.launch_cost, "", false});
    render_google_benchmark(rows, write);
  };
  return {"a recording",
          describe,
          [&run, detail](const text_sink& write) { render_json(run, detail, write); },
          [&run, detail](const text_sink& write) { render_csv(run, detail, write); },
          [&](const text_sink& write) { render_perfetto(stored, run, write); },
          kernels};
}

}  // namespace kerntime
