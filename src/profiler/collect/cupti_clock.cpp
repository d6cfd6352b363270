#include "collect/cupti_clock.hpp"

#include <span>

namespace kerntime {
namespace {

using spool::clock_pair;

constexpr nanos smallest_step = 200us;
constexpr double fastest_slew = 0.1;  // chrony's is a twelfth
constexpr double usual_slew = 0.0005;
constexpr nanos pair_noise = 2us;

nanos offset_of(clock_pair pair) { return pair.start - pair.cupti; }

double drift_between(clock_pair earlier, clock_pair later) {
  return ratio(offset_of(later) - offset_of(earlier), later.start - earlier.start);
}

// A step changes the offset between two pairs only. Drift goes on before them or after them.
bool is_step_before(std::span<const clock_pair> pairs, std::size_t i) {
  const nanos gap = pairs[i].start - pairs[i - 1].start;
  const nanos change = offset_of(pairs[i]) - offset_of(pairs[i - 1]);
  double slew = usual_slew;
  for (const std::size_t beside : {i - 1, i + 1}) {
    if (beside == 0 || beside == pairs.size()) continue;
    const double drift = drift_between(pairs[beside - 1], pairs[beside]);
    if (std::abs(drift) < fastest_slew && (drift < 0) == (change < 0ns))
      slew = std::max(slew, 1.5 * std::abs(drift));
  }
  return abs(change) > smallest_step + scaled(gap, slew);
}

// Where the clocks keep pace, one offset serves, and the noise of single pairs stays out.
void keep_one_if_steady(std::vector<clock_pair>& pairs) {
  std::vector<clock_pair> sorted = pairs;
  std::ranges::sort(sorted, {}, offset_of);

  if (offset_of(sorted.back()) - offset_of(sorted.front()) <= pair_noise)
    pairs = {sorted[sorted.size() / 2]};
}

}  // namespace

cupti_clock::cupti_clock(std::vector<clock_pair> pairs) : eras_(1) {
  if (pairs.empty()) pairs.emplace_back();
  std::ranges::sort(pairs, {}, &clock_pair::start);
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (i > 0 && is_step_before(pairs, i)) {
      eras_.back().end = pairs[i].start;
      eras_.emplace_back();
    }
    eras_.back().pairs.push_back(pairs[i]);
  }
  for (era& one : eras_) keep_one_if_steady(one.pairs);
}

nanos cupti_clock::era::to_run(nanos reading) const {
  const auto after = std::ranges::partition_point(pairs, [&](auto p) { return p.cupti < reading; });
  if (after == pairs.begin()) return reading + offset_of(pairs.front());
  if (after == pairs.end()) return reading + offset_of(pairs.back());
  const clock_pair before = after[-1];
  return reading + offset_of(before) +
         scaled(offset_of(*after) - offset_of(before),
                ratio(reading - before.cupti, after->cupti - before.cupti));
}

nanos cupti_clock::to_run(nanos reading, nanos not_before) const {
  for (const era& candidate : eras_) {
    const nanos moment = candidate.to_run(reading);
    if (moment < candidate.end && moment + smallest_step >= not_before)
      return std::max(moment, not_before);
  }
  return std::max(eras_.back().to_run(reading), not_before);
}

}  // namespace kerntime
