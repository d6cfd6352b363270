#include "stats/histogram.hpp"

#include <algorithm>
#include <cmath>

namespace kerntime {

time_summary histogram::summarise(const std::vector<const histogram*>& together) {
  time_summary found;
  std::vector<std::uint64_t> counts(doublings << step_bits);
  std::uint64_t least = UINT64_MAX, most = 0;
  for (const histogram* one : together) {
    for (std::size_t i = 0; i < counts.size(); ++i) counts[i] += one->buckets_[i].load(relaxed);
    found.total += duration(static_cast<double>(one->total_.load(relaxed)));
    least = std::min(least, one->least_.load(relaxed));
    most = std::max(most, one->most_.load(relaxed));
  }
  for (const std::uint64_t count : counts) found.count += count;
  if (found.count == 0) return {};

  const auto at_share = [&](double share) {
    const auto rank =
        static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(found.count)));
    std::size_t bucket = 0;
    for (std::uint64_t seen = counts[0]; seen < rank;) seen += counts[++bucket];
    const std::size_t shift = std::max<std::size_t>(bucket >> step_bits, 1) - 1;
    const std::uint64_t middle =
        ((bucket - (shift << step_bits)) << shift) + ((std::uint64_t{1} << shift) >> 1);
    return duration(static_cast<double>(least <= most ? std::clamp(middle, least, most) : middle));
  };
  found.median = at_share(0.5);
  found.p99 = at_share(0.99);
  return found;
}

}  // namespace kerntime
