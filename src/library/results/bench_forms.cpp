#include "base/format.hpp"
#include "results/bench_report.hpp"
#include "results/google_benchmark.hpp"

namespace kerntime {
namespace {

std::vector<exported_benchmark> exported(const result_set& set) {
  std::vector<exported_benchmark> rows;
  for (const result& one : set.results) {
    std::string name = one.benchmark;
    for (const parameter& p : one.parameters) name += text("/{}:{}", p.name, p.value);
    if (set.gpus.size() > 1 && one.device >= 0) name += text("/gpu:{}", one.device);
    if (one.measurements.empty())
      rows.push_back({name, {}, {}, {}, one.error + one.skipped, one.error.empty()});
    for (const measurement& m : one.measurements) {
      const duration on_host = m.timed_by == method::wall_clock ? m.cpu_time : m.launch_cost.median;
      rows.push_back({text("{}/{}", name, m.name), m.time.samples, m.time.median, on_host,
                      m.mismatch.empty() ? "it was not timed" : m.mismatch, m.mismatch.empty()});
    }
  }
  const std::vector<std::string> paths = paths_of(set.scopes);
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const scope_summary& s = set.scopes[i];
    const duration time = s.gpu.count > 0 ? s.gpu.median : s.host.median;
    rows.push_back({paths[i], {time}, time, s.host.median, "", false});
  }
  return rows;
}

}  // namespace

reportable forms_of(const result_set& set) {
  return {set.scopes.empty() ? "a benchmark's result" : "a timer summary",
          [&](bool with_pictures) { return describe_results(set, with_pictures); },
          [&](const text_sink& write) { write(to_json(set) + "\n"); },
          [&](const text_sink& write) { render_csv(set, write); },
          nullptr,
          [&](const text_sink& write) { render_google_benchmark(exported(set), write); }};
}

}  // namespace kerntime
