#include "stats/estimate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/format.hpp"
#include "base/units.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_batches = 8;
// A difference below this is trivial, however sure.
constexpr double smallest_difference = 0.003;

// A coarse clock gives many ties. Placing each distinct value at the middle of its ties, and
// interpolating, lets a quantile move smoothly between the clock's steps.
class quantiles {
 public:
  explicit quantiles(std::span<const duration> samples) {
    std::vector<duration> sorted(samples.begin(), samples.end());
    std::ranges::sort(sorted);
    for (auto at = sorted.begin(); at != sorted.end();) {
      const auto end = std::upper_bound(at, sorted.end(), *at);
      points_.push_back(
          {(static_cast<double>(at - sorted.begin()) + static_cast<double>(end - at) / 2) /
               static_cast<double>(sorted.size()),
           *at});
      at = end;
    }
  }

  duration at(double share) const {
    const auto above = std::ranges::lower_bound(points_, share, {}, &point::share);
    if (above == points_.begin()) return above->value;
    if (above == points_.end()) return points_.back().value;
    const point below = *std::prev(above);
    return below.value +
           (above->value - below.value) * (share - below.share) / (above->share - below.share);
  }

 private:
  struct point {
    double share;
    duration value;
  };
  std::vector<point> points_;
};

double standard_error(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return count > 1 ? std::sqrt(squares / (count - 1) / count) : 0;
}

// How far from a half the share of samples below the true median could be.
double rank_margin(std::span<const duration> samples, duration median) {
  const double if_independent = 1.96 * 0.5 / std::sqrt(static_cast<double>(samples.size()));
  const std::size_t batches = std::min(samples.size() / 2, most_batches);
  std::vector<double> shares;
  for (std::size_t b = 0; b < batches; ++b) {
    const std::size_t begin = b * samples.size() / batches;
    const auto batch = samples.subspan(begin, (b + 1) * samples.size() / batches - begin);
    double below = 0;
    for (const duration sample : batch)
      below += sample == median ? 0.5 : static_cast<double>(sample < median);
    shares.push_back(below / static_cast<double>(batch.size()));
  }
  return batches < 2 ? 0.5
                     : std::max(if_independent, student_95(batches - 1) * standard_error(shares));
}

}  // namespace

double student_95(std::size_t degrees) {
  static constexpr std::array table{12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26};
  return degrees <= table.size() ? table[std::max<std::size_t>(degrees, 1) - 1]
                                 : 1.96 + 2.6 / static_cast<double>(degrees);
}

estimate estimate_median(std::vector<duration> samples) {
  estimate e;
  if (samples.empty()) return e;
  const quantiles sorted(samples);
  e.median = sorted.at(0.5);
  const double margin = rank_margin(samples, e.median);
  e.low = sorted.at(0.5 - margin);
  e.high = sorted.at(0.5 + margin);
  e.spread = sorted.at(0.75) - sorted.at(0.25);
  const duration reach = std::max(3 * e.spread, 0.02 * abs(e.median));
  e.outliers = static_cast<std::size_t>(std::ranges::count_if(
      samples, [&, lowest = sorted.at(0.25) - reach, highest = sorted.at(0.75) + reach](
                   duration s) { return s < lowest || s > highest; }));
  e.samples = std::move(samples);
  return e;
}

estimate estimate_across(std::vector<duration> medians) {
  std::vector<double> values(medians.size());
  std::ranges::transform(medians, values.begin(), &duration::count);
  estimate e = estimate_median(std::move(medians));
  if (values.size() < 2) return e;
  // A median is about a quarter less certain than a mean.
  const duration margin(1.25 * student_95(values.size() - 1) * standard_error(values));
  e.low = std::max(e.median - margin, duration{});
  e.high = e.median + margin;
  return e;
}

estimate less(estimate measured, const estimate& offset, duration given_back) {
  const duration shift = offset.median - given_back;
  const auto widened = [&](duration side) {
    return duration(std::hypot(side.count(), half_width(offset).count()));
  };
  const duration below = widened(measured.median - measured.low);
  const duration above = widened(measured.high - measured.median);
  measured.median = std::max(measured.median - shift, duration{});
  measured.low = std::max(measured.median - below, duration{});
  measured.high = measured.median + above;
  for (duration& sample : measured.samples) sample -= shift;
  return measured;
}

factor speedup_of(const estimate& baseline, const estimate& candidate, duration floor) {
  if (!baseline || !candidate || baseline.median <= duration{} || candidate.median <= duration{})
    return {};
  const auto up = [](const estimate& e) { return std::log(e.high / e.median); };
  const auto down = [](const estimate& e) {
    return std::log(e.median / std::max(e.low, e.median / 1000));
  };
  const double centre = std::log(baseline.median / candidate.median);
  const double below = std::hypot(down(baseline), up(candidate));
  const double above = std::hypot(up(baseline), down(candidate));
  const bool enough = std::min(baseline.samples.size(), candidate.samples.size()) >= 3;
  const bool measurable = enough &&
                          std::abs(centre) > std::max(verdict_margin * (centre > 0 ? below : above),
                                                      smallest_difference) &&
                          abs(baseline.median - candidate.median) > floor;
  return {std::exp(centre), std::exp(centre - below), std::exp(centre + above), measurable};
}

std::string explain_variation(const estimate& measured, duration resolution) {
  const std::span samples(measured.samples);
  if (samples.size() < 10 || measured.median <= duration{}) return "";
  const quantiles all(samples);
  const duration range = all.at(0.9) - all.at(0.1);
  if (range < 0.05 * measured.median) return "";
  if (range <= 4 * resolution)
    return text("Its samples differ by only a few steps of the clock, which are {} each.",
                time_text(resolution));

  const duration early = quantiles(samples.first(samples.size() / 3)).at(0.5);
  const duration late = quantiles(samples.last(samples.size() / 3)).at(0.5);
  if (samples.size() >= 24 && abs(late - early) > 0.6 * range) {
    return text("Its time drifted from {} to {} while it was measured.", time_text(early),
                time_text(late));
  }
  for (int percent = 15; percent <= 85; percent += 5) {
    const double share = percent / 100.0;
    if (samples.size() >= 24 && all.at(share + 0.03) - all.at(share - 0.03) > 0.6 * range) {
      return text("It has two modes: about {}% of runs take {}, and the rest {}.", percent,
                  time_text(all.at(share / 2)), time_text(all.at(0.5 + share / 2)));
    }
  }
  return "";
}

}  // namespace kerntime
