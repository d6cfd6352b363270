#pragma once

#include <algorithm>
#include <span>

#include "base/time.hpp"

namespace kerntime {

// Interpolates between neighbours, and reorders the samples. Zero if there are none.
inline nanos quantile(std::span<nanos> samples, double fraction) {
  if (samples.empty()) return 0ns;
  const double rank = fraction * static_cast<double>(samples.size() - 1);
  const auto below = samples.begin() + static_cast<std::ptrdiff_t>(rank);
  std::nth_element(samples.begin(), below, samples.end());
  const double part = rank - std::floor(rank);
  if (part == 0) return *below;
  return *below + scaled(*std::min_element(below + 1, samples.end()) - *below, part);
}

}  // namespace kerntime
