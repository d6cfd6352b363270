#pragma once

#include <span>

#include "kerntime/results.hpp"

namespace kerntime {

// A difference is called only this far outside its 95% interval, since sampling stops as soon as
// the intervals look narrow, and since many are looked at.
inline constexpr double verdict_margin = 1.5;

// How many standard errors make a 95% interval.
double student_95(std::size_t degrees);

// For samples in the order in which they were taken. The interval widens where neighbours resemble
// each other, as they do under drift or slow noise.
estimate estimate_median(std::vector<duration> samples);

// For a few independent values, such as the medians of separate processes.
estimate estimate_across(std::vector<duration> medians);

// `measured` less a constant that was itself estimated.
estimate less(estimate measured, const estimate& offset, duration given_back);

inline duration half_width(const estimate& e) {
  return std::max(e.high - e.median, e.median - e.low);
}

// How many times faster `candidate` is. A difference below `floor` is not called measurable.
factor speedup_of(const estimate& baseline, const estimate& candidate, duration floor);

// Why the samples vary, where they show it; otherwise "".
std::string explain_variation(const estimate& measured, duration resolution);

}  // namespace kerntime
