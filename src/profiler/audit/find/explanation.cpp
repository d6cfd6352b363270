#include "audit/find/explanation.hpp"

#include <numeric>

namespace kerntime {
namespace {

// Unrelated numbers are taken to be spread evenly over this many powers of e.
constexpr double magnitudes = 10;
constexpr double float_error = 2.5e-7;
// Seconds since 1970, as doubles, differ by whole steps of this size. Few other numbers do.
constexpr double epoch_step_ns = 1e9 / (1 << 22);
constexpr std::array<u64, 25> round_counts{
    2,   3,   4,   5,   8,   10,   16,   20,   25,   30,     32,      50,       64,
    100, 128, 200, 256, 500, 1000, 1024, 2000, 5000, 10'000, 100'000, 1'000'000};

struct unit_guess {
  double ns;
  double weight;
};

std::vector<unit_guess> units_for(const printed_number& number) {
  if (number.unit_ns == 0) return {{1e9, 0.35}, {1e6, 0.4}, {1e3, 0.2}, {1, 0.05}};
  std::vector<unit_guess> units{{number.unit_ns, 0.94}};
  for (const double other : {1e9, 1e6, 1e3, 1.0}) {
    if (other != number.unit_ns && number.value > 0) units.push_back({other, 0.02});
  }
  // Seconds that were taken for milliseconds, and divided once more.
  if (number.unit_ns == 1e9 && number.value > 0) units.push_back({1e12, 0.01});
  return units;
}

}  // namespace

class explainer::search {
 public:
  search(explainer& owner, const printed_number& number, std::size_t known)
      : owner_(owner),
        laps_(owner.series_.laps),
        number_(number),
        known_(known),
        units_(units_for(number)) {}

  void single_laps(u64 repeats, bool seen, double weight) {
    const double any_lap = 0.4 / static_cast<double>(known_);
    const auto offer_lap = [&](std::size_t i, const unit_guess& unit) {
      double lap_weight =
          any_lap + (i + 1 == known_ ? 0.4 : 0) + (i == owner_.claimed_until_ ? 0.2 : 0);
      if (owner_.claimed_[i]) lap_weight *= 0.3;
      offer({i, i + 1, i, statistic::single, repeats, seen, unit.ns,
             weight * lap_weight * unit.weight},
            as_double(laps_[i].reading), 1);
    };
    for (const unit_guess& unit : units_) {
      offer_lap(known_ - 1, unit);
      if (only_latest) continue;
      if (owner_.claimed_until_ + 1 < known_) offer_lap(owner_.claimed_until_, unit);
      if (known_ <= 2 && known_ > 1) offer_lap(0, unit);
      if (known_ <= 2) continue;
      const double size = unit.ns * static_cast<double>(repeats);
      const double lowest = (number_.value - number_.step / 2) * size * (1 - float_error) -
                            (clock().counts_from_1970() ? epoch_error_ns : 1);
      auto at = std::ranges::partition_point(
          owner_.by_reading_, [&](u32 i) { return as_double(laps_[i].reading) < lowest; });
      for (int tried = 0; at != owner_.by_reading_.end() && tried < 8; ++at, ++tried) {
        if (*at < known_) offer_lap(*at, unit);
      }
    }
  }

  void one_lap(std::size_t i, double unit_ns) {
    offer({i, i + 1, i, statistic::single, 1, false, unit_ns, 1}, as_double(laps_[i].reading), 1);
  }

  void repeats() {
    const label& said = number_.said;
    const std::vector<u64>& counts = owner_.repeat_counts(known_ - 1);
    for (const u64 count : counts)
      single_laps(count, true, (said.averaged ? 1.0 : 0.5) / static_cast<double>(counts.size()));
    if (const u32 starts = laps_[known_ - 1].starts; starts > 1) single_laps(starts, true, 0.3);
    // A loop that makes no CUDA calls cannot be counted. Programs mostly repeat a round number of
    // times.
    const bool unseen_loop = counts.empty() && !clock().events;
    for (const u64 count : round_counts) {
      const bool divides = std::ranges::any_of(counts, [&](u64 seen) { return seen % count == 0; });
      // Without a word for it, a thousand unseen repeats look just like the wrong unit.
      const bool like_unit = number_.unit_ns > 0 && (count == 1000 || count == 1'000'000);
      if (divides) single_laps(count, true, 0.05);
      // Where no unit is given, a thousandth of the repeats fits as well, and is likelier.
      const double if_few = count <= 1000 && number_.unit_ns == 0 ? 1.5 : 1;
      if (!divides && (said.averaged || !like_unit))
        single_laps(count, false, if_few * (said.averaged ? 0.04 : unseen_loop ? 0.005 : 0.001));
    }
  }

  // A loop's statistic covers its laps since the last that was printed, perhaps less a warm-up.
  void statistics(const precedent& before) {
    like_ = &before.how;
    if (const std::size_t laps = like_->end - like_->begin; like_->weight > 0 && laps <= known_)
      over(known_ - laps, 0.3);
    const std::size_t since =
        owner_.claimed_until_ < known_ ? owner_.claimed_until_ : owner_.last_claim_begin_;
    for (const std::size_t begin : std::set<std::size_t>{0, since, before.laps_known}) {
      over(begin, begin == since || begin > 0 ? 1 : 0.5);
      for (const std::size_t warm_up : {1U, 2U, 3U, 5U, 10U})
        over(begin + warm_up, warm_up == 1 ? 0.3 : 0.06);
    }
    for (const std::size_t last : round_counts) {
      if (last < known_) over(known_ - last, 0.03);
    }
  }

  explanation best;
  bool only_latest = false;

 private:
  const clock_kind& clock() const { return owner_.series_.clock; }

  void over(std::size_t begin, double weight) {
    if (begin + 2 > known_) return;
    const label& said = number_.said;
    const std::size_t count = known_ - begin;
    const double sum = owner_.sum_before_[known_] - owner_.sum_before_[begin];
    for (const unit_guess& unit : units_) {
      const auto offer_as = [&](statistic of, u64 repeats, double share, std::size_t shown = 0) {
        const bool whole = of == statistic::sum || of == statistic::mean;
        offer({begin, known_, shown, of, repeats, true, unit.ns, weight * share * unit.weight},
              whole ? sum : as_double(laps_[shown].reading), whole ? count : 1);
      };
      offer_as(statistic::sum, 1, said.total ? 0.6 : 0.2);
      offer_as(statistic::mean, 1, said.averaged ? 0.8 : 0.2);
      for (const u64 repeats : owner_.repeat_counts(known_ - 1))
        offer_as(statistic::mean, repeats, 0.05);
      if (!owner_.series_.merged_sites.empty() ||
          (weight < 0.3 && !said.least && !said.most && !said.median))
        continue;
      const extremes& found = owner_.extremes_of(begin, known_);
      std::vector<u64> divisors = owner_.repeat_counts(known_ - 1);
      divisors.push_back(1);
      for (const u64 repeats : divisors) {
        const double share = repeats == 1 ? 1 : 0.3;
        offer_as(statistic::least, repeats, share * (said.least ? 2 : 0.15), found.least);
        offer_as(statistic::most, repeats, share * (said.most ? 2 : 0.02), found.most);
        offer_as(statistic::median, repeats, share * (said.median ? 2 : 0.05), found.median);
      }
      if (count % 2 == 0 && (said.median || !said.averaged))
        median_of_even(begin, found, unit, weight * (said.median ? 1 : 0.05));
    }
  }

  // With an even count, programs take the upper middle, the lower, or their mean.
  void median_of_even(std::size_t begin, const extremes& found, const unit_guess& unit,
                      double weight) {
    const double lower = as_double(found.below_median);
    for (const double value : {lower, (lower + as_double(laps_[found.median].reading)) / 2}) {
      offer(
          {begin, known_, found.median, statistic::median, 1, true, unit.ns, weight * unit.weight},
          value, 1);
    }
  }

  // `value` is in nanoseconds, and the sum of `terms` readings.
  void offer(explanation candidate, double value, std::size_t terms) {
    ++owner_.steps;
    if (like_ != nullptr && candidate.is_like(*like_))
      candidate.weight = std::max(candidate.weight, 1.0);
    const auto n = static_cast<double>(terms);
    const double size = candidate.unit_ns * static_cast<double>(candidate.repeats) *
                        (candidate.of == statistic::mean ? n : 1);
    const double target = number_.value * size;
    const double rounding =
        number_.step * size / 2 + target * float_error * std::sqrt(n) + (clock().events ? n : 0.01);
    const double error = value - target;
    const auto accept = [&](double width, double share) {
      // Round numbers are common, and a coarse clock gives only round ones.
      width = std::max({width, number_.nonzero_step * size,
                        clock().events ? 0 : as_double(clock().resolution())});
      explanation offered = candidate;
      offered.weight *= share;
      offered.chance = width / std::max(target, width) / magnitudes;
      if (offered.strength() > best.strength()) best = offered;
    };
    if (std::abs(error) <= rounding) return accept(2 * rounding, 1);
    const double with_epoch = rounding + epoch_error_ns * std::sqrt(n);
    if (clock().counts_from_1970() && std::abs(error) <= with_epoch) {
      const bool is_on_step = std::abs(std::remainder(target, epoch_step_ns)) <= rounding;
      return accept(2 * with_epoch * (is_on_step ? std::min(2 * rounding / epoch_step_ns, 1.0) : 1),
                    0.7);
    }

    // Integer arithmetic truncates: the printed number, each difference, or each read.
    const auto is_cut_off = [&](double part) {
      return number_.nonzero_step >= 1 && part > 0 && part < size;
    };
    if (is_cut_off(error)) return accept(size, 0.7);
    for (const double tick : {1e3, 1e6, 1e9}) {
      if (tick > candidate.unit_ns ||
          std::abs(target - tick * std::round(target / tick)) > rounding)
        continue;
      const double slack = rounding + (clock().counts_from_1970() ? epoch_error_ns * n : 0);
      const auto is_of_cut_readings = [&] {
        if (terms == 1) return error < tick + rounding;
        const double left = owner_.sum_cut_to(tick, candidate) - target;
        return std::abs(left) <= slack || is_cut_off(left);
      };
      if (error > 0 && error < tick * n + size && is_of_cut_readings())
        return accept(tick + 2 * slack, 0.5);
      if (std::abs(error) < tick * std::sqrt(n)) return accept(2 * tick * std::sqrt(n), 0.25);
    }
  }

  explainer& owner_;
  const std::vector<lap>& laps_;
  const printed_number& number_;
  std::size_t known_;
  std::vector<unit_guess> units_;
  const explanation* like_ = nullptr;
};

explainer::explainer(const enclosed_calls& calls, const series& candidate)
    : calls_(calls), series_(candidate), claimed_(candidate.laps.size()) {}

std::size_t explainer::laps_known(nanos moment) const {
  const auto& laps = series_.laps;
  return static_cast<std::size_t>(std::ranges::upper_bound(laps, moment, {}, &lap::known_at) -
                                  laps.begin());
}

void explainer::index_laps() {
  if (!sum_before_.empty()) return;
  const auto& laps = series_.laps;
  sum_before_.push_back(0);
  for (const lap& one : laps) sum_before_.push_back(sum_before_.back() + as_double(one.reading));
  by_reading_.resize(laps.size());
  std::iota(by_reading_.begin(), by_reading_.end(), 0);
  std::ranges::stable_sort(by_reading_, {}, [&](u32 i) { return laps[i].reading; });
}

// What a program adds up if it keeps only the whole ticks of each reading.
double explainer::sum_cut_to(double tick, const explanation& laps) {
  const auto [entry, is_new] = cut_sum_before_.try_emplace(tick, 1, 0.0);
  std::vector<double>& before = entry->second;
  if (is_new) {
    for (const lap& one : series_.laps)
      before.push_back(before.back() + tick * std::floor(as_double(one.reading) / tick));
  }
  return before[laps.end] - before[laps.begin];
}

explanation explainer::explain(const printed_number& number, std::size_t known,
                               const precedent& before, bool thorough) {
  index_laps();
  search attempt(*this, number, known);
  const bool is_one_callers = series_.merged_sites.empty();
  if (is_one_callers) attempt.single_laps(1, false, 1);
  if (is_one_callers && thorough) attempt.repeats();
  if (thorough) attempt.statistics(before);
  return attempt.best;
}

explanation explainer::explain_as(const printed_number& number, std::size_t known, std::size_t lap,
                                  double unit_ns) {
  search attempt(*this, number, known);
  if (lap < known && !claimed_[lap]) attempt.one_lap(lap, unit_ns);
  return attempt.best;
}

explanation explainer::explain_latest(const printed_number& number, std::size_t known,
                                      const precedent& before, bool as_statistic) {
  index_laps();
  search attempt(*this, number, known);
  attempt.only_latest = true;
  if (as_statistic) {
    attempt.statistics(before);
  } else if (series_.merged_sites.empty()) {
    attempt.single_laps(1, false, 1);
    attempt.repeats();
  }
  return attempt.best;
}

void explainer::claim(const explanation& accepted) {
  std::fill(claimed_.begin() + static_cast<std::ptrdiff_t>(accepted.begin),
            claimed_.begin() + static_cast<std::ptrdiff_t>(accepted.end), true);
  claimed_until_ = accepted.end;
  if (accepted.of != statistic::single) last_claim_begin_ = accepted.begin;
}

// How often each call, and each kernel, occurs inside a lap.
const std::vector<u64>& explainer::repeat_counts(std::size_t index) {
  constexpr std::size_t most_counts = 6;
  const auto [cached, added] = repeat_counts_.try_emplace(index);
  if (!added) return cached->second;
  const lap& one = series_.laps[index];
  std::unordered_map<string_id, u64> by_name;
  u64 kernels = 0;
  for (const enclosed_calls::batch& batch : calls_.within(one.thread, one.when)) {
    for (const auto& [name, count] : *batch.counts) by_name[name] += count;
    kernels += batch.kernels;
    steps += batch.counts->size() / 4;
  }
  std::set<u64, std::greater<>> counts{kernels};
  for (const auto& [name, count] : by_name) counts.insert(count);
  for (const u64 count : counts) {
    if (count > (one.events != nullptr && kernels != 2 ? 2U : 1U) &&
        cached->second.size() < most_counts)
      cached->second.push_back(count);
  }
  return cached->second;
}

const explainer::extremes& explainer::extremes_of(std::size_t begin, std::size_t end) {
  const auto [cached, added] = extremes_.try_emplace({begin, end});
  if (!added) return cached->second;
  std::vector<std::size_t> order(end - begin);
  std::iota(order.begin(), order.end(), begin);
  const auto reading = [&](std::size_t i) { return series_.laps[i].reading; };
  const auto [least, most] = std::ranges::minmax(order, {}, reading);
  const auto middle = order.begin() + std::ssize(order) / 2;
  std::ranges::nth_element(order, middle, {}, reading);
  steps += order.size() / 2;
  return cached->second = {least, most, *middle,
                           reading(*std::ranges::max_element(order.begin(), middle, {}, reading))};
}

}  // namespace kerntime
