#include "base/format.hpp"
#include "report/bench_report.hpp"
#include "report/safe_text.hpp"

namespace kerntime {
namespace {

// A spreadsheet would run text that starts like a formula.
std::string text_cell(std::string_view raw) {
  const std::string safe = terminal_text(raw);
  if (safe.empty()) return "";
  const std::size_t first = safe.find_first_not_of(' ');
  std::string cell = first != std::string::npos &&
                             std::string_view("=+-@").find(safe[first]) != std::string_view::npos
                         ? "\"'"
                         : "\"";
  for (const char c : safe) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

std::string number_cell(double value) { return value > 0 ? text("{:.9g}", value) : ""; }

void render_scopes(const std::vector<scope_summary>& scopes, const text_sink& write) {
  write(
      "scope,count,host_total_ns,host_median_ns,host_p99_ns,gpu_count,gpu_total_ns,gpu_median_ns,"
      "gpu_p99_ns,dropped\n");
  const auto cells = [](const time_summary& t) {
    return text("{},{},{},{}", t.count, number_cell(t.total.count()), number_cell(t.median.count()),
                number_cell(t.p99.count()));
  };
  std::vector<std::string> paths;
  for (const scope_summary& s : scopes) {
    paths.resize(std::min(paths.size(), static_cast<std::size_t>(std::clamp(s.depth, 0, 1024))));
    paths.push_back(paths.empty() ? s.name : paths.back() + "/" + s.name);
    write(text("{},{},{},{}\n", text_cell(paths.back()), cells(s.host), cells(s.gpu), s.dropped));
  }
}

}  // namespace

void render_csv(const result_set& set, const text_sink& write) {
  if (!set.scopes.empty()) return render_scopes(set.scopes, write);
  write(
      "benchmark,parameters,device,variant,cache,median_ns,low_ns,high_ns,spread_ns,samples,first_"
      "call_ns,cpu_time_ns,launch_cost_ns,latency_ns,"
      "upload_ns,download_ns,end_to_end_ns,bytes_per_second,share_of_peak,items_per_second,flops_"
      "per_second,speedup,speedup_with_transfers,problem\n");
  for (const result& one : set.results) {
    const std::string parameters =
        title_of(one).substr(std::min(one.benchmark.size() + 1, title_of(one).size()));
    const std::string lead = text("{},{},{},", text_cell(one.benchmark), text_cell(parameters),
                                  one.device >= 0 ? std::to_string(one.device) : "");
    if (one.measurements.empty())
      write(lead + std::string(20, ',') + text_cell(one.error + one.skipped) + "\n");
    for (const measurement& m : one.measurements) {
      const auto found = std::ranges::find(one.speedups, m.name, &speedup::name);
      const speedup speed = found != one.speedups.end() ? *found : speedup{};
      std::string row =
          lead + text_cell(m.name) + (m.cache_mode == cache::cold ? ",cold" : ",warm");
      for (const double value :
           {m.time.median.count(), m.time.low.count(), m.time.high.count(), m.time.spread.count(),
            static_cast<double>(m.time.samples.size()), m.first_call.count(), m.cpu_time.count(),
            m.launch_cost.median.count(), m.latency.median.count(), m.upload.median.count(),
            m.download.median.count(), m.end_to_end.median.count(), rate(one.bytes, m),
            share_of_peak(set, one, m), rate(one.items, m), rate(one.flops, m),
            speed.kernel_only.value, speed.with_transfers.value}) {
        row += "," + number_cell(value);
      }
      write(text("{},{}\n", row, text_cell(m.mismatch)));
    }
  }
}

}  // namespace kerntime
