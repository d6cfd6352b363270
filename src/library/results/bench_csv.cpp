#include "render/csv_writer.hpp"
#include "results/bench_report.hpp"

namespace kerntime {
namespace {

// A result holds zero for what was not measured.
std::optional<double> known(double value) {
  return value > 0 ? std::optional(value) : std::nullopt;
}

void render_scopes(const std::vector<scope_summary>& scopes, const text_sink& write) {
  csv_writer csv(write,
                 "scope,count,host_total_ns,host_median_ns,host_p99_ns,gpu_count,gpu_total_ns,"
                 "gpu_median_ns,gpu_p99_ns,dropped");
  const std::vector<std::string> paths = paths_of(scopes);
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    csv.words(paths[i]);
    for (const time_summary& t : {scopes[i].host, scopes[i].gpu}) {
      csv.count(t.count);
      for (const duration time : {t.total, t.median, t.p99}) csv.number(known(time.count()));
    }
    csv.count(scopes[i].dropped).end_row();
  }
}

}  // namespace

void render_csv(const result_set& set, const text_sink& write) {
  if (!set.scopes.empty()) return render_scopes(set.scopes, write);
  csv_writer csv(write,
                 "benchmark,parameters,device,variant,cache,median_ns,low_ns,high_ns,spread_ns,"
                 "samples,first_call_ns,cpu_time_ns,launch_cost_ns,latency_ns,upload_ns,"
                 "download_ns,end_to_end_ns,bytes_per_second,share_of_peak,items_per_second,"
                 "flops_per_second,speedup,speedup_with_transfers,problem");
  for (const result& one : set.results) {
    const std::string title = title_of(one);
    const auto begin_row = [&]() -> csv_writer& {
      return csv.words(one.benchmark)
          .words(title.substr(std::min(one.benchmark.size() + 1, title.size())))
          .number(one.device >= 0 ? std::optional<double>(one.device) : std::nullopt);
    };
    if (one.measurements.empty()) begin_row().skip(20).words(one.error + one.skipped).end_row();
    for (const measurement& m : one.measurements) {
      const auto found = std::ranges::find(one.speedups, m.name, &speedup::name);
      const speedup speed = found != one.speedups.end() ? *found : speedup{};
      begin_row().words(m.name).words(name_of(m.cache_mode));
      for (const double value :
           {m.time.median.count(), m.time.low.count(), m.time.high.count(), m.time.spread.count(),
            static_cast<double>(m.time.samples.size()), m.first_call.count(), m.cpu_time.count(),
            m.launch_cost.median.count(), m.latency.median.count(), m.upload.median.count(),
            m.download.median.count(), m.end_to_end.median.count(), rate(one.bytes, m),
            share_of_peak(set, one, m), rate(one.items, m), rate(one.flops, m),
            speed.kernel_only.value, speed.with_transfers.value}) {
        csv.number(known(value));
      }
      csv.words(m.mismatch).end_row();
    }
  }
}

}  // namespace kerntime
