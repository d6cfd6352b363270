#include "render/scale.hpp"

#include <algorithm>
#include <cmath>

#include "base/format.hpp"
#include "base/units.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_bins = 40;

double round_step(double at_least) {
  const double decade = std::pow(10, std::floor(std::log10(at_least)));
  for (const double factor : {1, 2, 5}) {
    if (factor * decade >= at_least) return factor * decade;
  }
  return 10 * decade;
}

}  // namespace

std::vector<doc::tick> time_ticks(duration from, duration to, int count) {
  const double length = (to - from).count();
  const double largest = std::max(abs(from), abs(to)).count();
  if (!(length > 1e-6 + largest * 1e-13)) return {};
  const double step = round_step(length / count);
  std::pair unit{1.0, "ns"};
  for (const auto& larger : {std::pair(1e3, "µs"), {1e6, "ms"}, {1e9, "s"}}) {
    if (largest >= larger.first) unit = larger;
  }
  const int decimals =
      std::max(0, -static_cast<int>(std::floor(std::log10(step / unit.first) + 1e-9)));
  std::vector<doc::tick> ticks;
  for (auto n = std::llround(std::ceil(from.count() / step));; ++n) {
    const double at = static_cast<double>(n) * step;
    if (at > to.count()) return ticks;
    ticks.push_back(
        {(at - from.count()) / length, text("{:.{}f} {}", at / unit.first, decimals, unit.second)});
  }
}

log_scale::log_scale(double least, double most) : low_(std::log10(least)), high_(std::log10(most)) {
  const double margin = std::max(0.05 * (high_ - low_), 0.05);
  low_ -= margin;
  high_ += margin;
}

double log_scale::position(double value) const {
  return (std::log10(value) - low_) / (high_ - low_);
}

std::vector<double> log_scale::round_values() const {
  const double decades = high_ - low_;
  std::vector<double> factors{1};
  if (decades < 2.5) factors = {1, 2, 5};
  if (decades < 0.7) factors = {1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8};
  std::vector<double> values;
  for (auto power = std::lround(std::floor(low_)); power <= std::lround(high_);
       power += 1 + std::lround(decades) / 10) {
    for (const double factor : factors) {
      const double value = factor * std::pow(10, power);
      if (position(value) >= 0 && position(value) <= 1) values.push_back(value);
    }
  }
  return values;
}

doc::histogram histogram_of(std::string title, std::span<const duration> samples) {
  std::vector<duration> sorted(samples.begin(), samples.end());
  std::ranges::sort(sorted);
  const std::size_t count = sorted.size();
  const duration median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  const duration reach =
      std::max(5 * (sorted[3 * count / 4] - sorted[count / 4]), abs(median) / 20);
  const auto first = std::ranges::lower_bound(sorted, median - reach);
  const auto last = std::ranges::upper_bound(sorted, median + reach);
  const duration margin = std::max({(last[-1] - *first) / 20, abs(median) / 1000, duration(0.001)});
  const duration from = *first - margin, to = last[-1] + margin;

  doc::histogram made{std::move(title), counted(count, "sample"),
                      std::vector<double>(std::clamp<std::size_t>(count, 12, most_bins)),
                      time_ticks(from, to, 4), (median - from) / (to - from)};
  for (const duration sample : std::span(first, last)) {
    const double bin = (sample - from) / (to - from) * static_cast<double>(made.heights.size());
    ++made.heights[std::min(static_cast<std::size_t>(bin), made.heights.size() - 1)];
  }
  const double tallest = std::ranges::max(made.heights);
  for (double& height : made.heights) height /= tallest;
  if (first != sorted.begin())
    made.caption +=
        text("; {} off the scale, down to {}", first - sorted.begin(), time_text(sorted[0]));
  if (last != sorted.end())
    made.caption +=
        text("; {} off the scale, up to {}", sorted.end() - last, time_text(sorted.back()));
  return made;
}

}  // namespace kerntime
