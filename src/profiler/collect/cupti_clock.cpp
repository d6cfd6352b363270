#include "collect/cupti_clock.hpp"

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
bool is_step(clock_pair earlier, clock_pair later, std::initializer_list<double> drifts_beside) {
  const nanos change = offset_of(later) - offset_of(earlier);
  double slew = usual_slew;
  for (const double drift : drifts_beside) {
    if (std::abs(drift) < fastest_slew && (drift < 0) == (change < 0ns))
      slew = std::max(slew, 1.5 * std::abs(drift));
  }
  return abs(change) > smallest_step + scaled(later.start - earlier.start, slew);
}

}  // namespace

void cupti_clock::add(clock_pair pair) {
  use_waiting_pair(&pair);
  waiting_ = pair;
}

void cupti_clock::use_waiting_pair(const clock_pair* next) {
  if (!waiting_) return;
  const clock_pair pair = *waiting_;
  waiting_.reset();
  if (eras_.empty()) {
    eras_.emplace_back();
  } else {
    const clock_pair earlier = eras_.back().pairs.back();
    if (is_step(earlier, pair, {last_drift_, next != nullptr ? drift_between(pair, *next) : 0})) {
      eras_.back().end = pair.start;
      eras_.emplace_back();
    }
    last_drift_ = drift_between(earlier, pair);
  }
  eras_.back().pairs.push_back(pair);
  eras_.back().offsets = eras_.back().offsets.hull({offset_of(pair), offset_of(pair)});
}

bool cupti_clock::has_passed(nanos reading) const {
  return !eras_.empty() && eras_.back().pairs.back().cupti >= reading;
}

nanos cupti_clock::era::to_run(nanos reading) const {
  // Where the clocks keep pace, one offset serves, and the noise of single pairs stays out.
  if (offsets.length() <= pair_noise) return reading + offsets.start + offsets.length() / 2;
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
  return std::max(eras_.empty() ? reading : eras_.back().to_run(reading), not_before);
}

}  // namespace kerntime
