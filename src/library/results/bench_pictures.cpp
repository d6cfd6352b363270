#include <map>

#include "base/format.hpp"
#include "base/units.hpp"
#include "cuda/peaks.hpp"
#include "render/roofline_chart.hpp"
#include "render/scale.hpp"
#include "results/bench_report.hpp"

namespace kerntime {
namespace {

using times_by_size = std::map<double, duration>;
using named_curves = std::vector<std::pair<std::string, times_by_size>>;

named_curves curves_of(const size_sweep& sweep) {
  named_curves curves;
  const auto add = [&](const std::string& name, double size, const estimate& time) {
    if (!time || time.median <= duration{}) return;
    const auto found = std::ranges::find_if(curves, [&](auto& c) { return c.first == name; });
    (found != curves.end() ? *found : curves.emplace_back(name, times_by_size())).second[size] =
        time.median;
  };
  for (const auto& [size, one] : sweep.points) {
    for (const measurement& m : one->measurements) {
      add(text("{} ({})", m.name,
               m.timed_by == method::wall_clock     ? "CPU"
               : m.timed_by == method::gated_events ? "GPU, kernel only"
                                                    : "GPU and host"),
          size, m.time);
      add(m.name + " (GPU, with transfers)", size, m.end_to_end);
    }
  }
  return curves;
}

doc::curves chart_of(const size_sweep& sweep, const named_curves& curves) {
  std::vector<double> times;
  for (const auto& [name, points] : curves) {
    for (const auto& [size, time] : points) times.push_back(time.count());
  }
  const log_scale across(sweep.points.front().first, sweep.points.back().first);
  const log_scale up(std::ranges::min(times), std::ranges::max(times));

  doc::curves chart{
      text("{}: median time against {}", sweep.benchmark, sweep.axis), {}, {}, {}, {}};
  for (const double size : across.round_values())
    chart.across.push_back({across.position(size), size_text(size)});
  for (const double time : up.round_values())
    chart.up.push_back({up.position(time), time_text(duration(time))});
  for (const auto& [name, points] : curves) {
    chart.each.push_back({name, {}});
    for (const auto& [size, time] : points) {
      chart.each.back().points.push_back(
          {across.position(size), up.position(time.count()),
           text("{}, {}={}: {}", name, sweep.axis, size_text(size), time_text(time))});
    }
  }
  for (const break_even& b : find_break_evens(sweep)) {
    if (b.found != break_even::outcome::between) continue;
    chart.markers.push_back(
        {across.position(b.size), text("{} beats {}, {}from about {}", b.name, b.baseline,
                                       b.basis(), rough_size_text(b.size))});
  }
  return chart;
}

}  // namespace

std::vector<doc::block> charts_over_size(const result_set& set) {
  std::vector<doc::block> charts;
  for (const size_sweep& sweep : find_sweeps(set)) {
    const named_curves curves = curves_of(sweep);
    if (!curves.empty()) charts.emplace_back(chart_of(sweep, curves));
  }
  return charts;
}

std::optional<doc::curves> roofline_of(const result_set& set, const result& one) {
  const auto gpu = std::ranges::find(set.gpus, one.device, &gpu_facts::index);
  if (gpu == set.gpus.end()) return {};
  roofline_figures figures{"Roofline: TFLOP/s against FLOPs for each declared byte",
                           gpu->peak_bytes_per_second,
                           {},
                           {},
                           [](double flops) { return text("{:.3g}", flops / 1e12); }};
  for (const measurement& m : one.measurements) {
    const roofline_place& place = m.roofline;
    if (!place.flops_per_byte || m.dropped) continue;
    figures.dots.push_back({m.name, *place.flops_per_byte, rate(one.flops, m)});
    for (const math_type math : place.math != math_type::unknown
                                    ? std::vector{place.math}
                                    : std::vector{math_type::fp32, math_type::tensor_fp16}) {
      const std::pair roof(text("{} roof", name_of(math)), gpu->peak_flops(math));
      if (std::ranges::count(figures.compute_peaks, roof) == 0)
        figures.compute_peaks.push_back(roof);
    }
  }
  return roofline_chart(std::move(figures));
}

doc::histograms distributions_of(const result& one) {
  doc::histograms pictures;
  const auto add = [&](const std::string& name, const estimate& time) {
    if (time.samples.size() < 3) return;
    pictures.each.push_back(
        histogram_of(text("{}: median {}", name, time_text(time.median)), time.samples));
  };
  for (const measurement& m : one.measurements) {
    add(m.name, m.time);
    add(m.name + ", end to end", m.end_to_end);
  }
  return pictures;
}

}  // namespace kerntime
