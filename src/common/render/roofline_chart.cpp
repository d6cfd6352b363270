#include "render/roofline_chart.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "base/units.hpp"
#include "render/scale.hpp"

namespace kerntime {

std::optional<doc::curves> roofline_chart(roofline_figures figures) {
  const auto is_drawable = [](double value) { return value > 1e-9 && value < 1e21; };
  std::erase_if(figures.dots,
                [&](auto& dot) { return !is_drawable(dot.intensity) || !is_drawable(dot.rate); });
  std::erase_if(figures.compute_peaks, [&](auto& roof) { return !is_drawable(roof.second); });
  if (figures.dots.empty() || figures.compute_peaks.empty() || !is_drawable(figures.memory_peak))
    return {};
  std::vector<double> intensities, rates;
  for (const auto& [name, peak] : figures.compute_peaks) {
    intensities.insert(intensities.end(),
                       {peak / figures.memory_peak / 4, peak / figures.memory_peak * 4});
    rates.push_back(peak);
  }
  for (const roofline_figures::dot& dot : figures.dots) {
    intensities.push_back(dot.intensity);
    rates.push_back(dot.rate);
  }
  const auto [left, right] = std::ranges::minmax(intensities);
  rates.push_back(left * figures.memory_peak);
  const log_scale across(left, right), up(std::ranges::min(rates), std::ranges::max(rates));

  doc::curves chart{figures.title, {}, {}, {}, {}};
  for (const double value : across.round_values())
    chart.across.push_back({across.position(value), text("{:g}", value)});
  for (const double value : up.round_values())
    chart.up.push_back({up.position(value), figures.rate_text(value)});
  const auto point = [&](const std::string& name, double intensity, double rate) {
    return doc::curves::point{
        across.position(intensity), up.position(rate),
        text("{}: {} at {}", name, figures.rate_text(rate), three_digits(intensity))};
  };
  for (const auto& [name, peak] : figures.compute_peaks) {
    chart.each.push_back({name,
                          {point("memory roof", left, left * figures.memory_peak),
                           point(name, peak / figures.memory_peak, peak), point(name, right, peak)},
                          true});
  }
  for (const roofline_figures::dot& dot : figures.dots)
    chart.each.push_back({dot.name, {point(dot.name, dot.intensity, dot.rate)}});
  return chart;
}

}  // namespace kerntime
