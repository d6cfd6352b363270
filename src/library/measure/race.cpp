#include "measure/race.hpp"

#include <bit>
#include <set>

#include "stats/estimate.hpp"

namespace kerntime {
namespace {

// Shares of the precision. To find a difference as small as that, each side must be known four
// times as well. Host code is too noisy for that to be worth the wait, and a sweep needs only a
// pick that is within the precision.
constexpr double usual_share = 0.7, close_gpu_share = 0.22;
constexpr unsigned first_judged_round = 3;

struct standing {
  variant_runner* runner;
  estimate so_far;
};

// The margin narrows as the samples add up. The baseline stays, since every speed-up rests on it.
void drop_losers(std::span<const standing> field, double precision) {
  std::map<method, duration> best;  // methods differ in their overheads
  for (const auto& [runner, so_far] : field) {
    duration& least = best.try_emplace(runner->measured.timed_by, so_far.high).first->second;
    least = std::min(least, so_far.high);
  }
  for (const auto& [runner, so_far] : field.subspan(1)) {
    const double margin = precision + 0.15 / static_cast<double>(so_far.samples.size());
    if (so_far.low > (1 + margin) * best[runner->measured.timed_by] + (runner->timer ? 200ns : 0ns))
      runner->drop();
  }
}

// The verdicts are against the baseline and the fastest. Only close ones need the finer share.
void ease_clear_verdicts(std::span<const standing> field, double precision) {
  const auto median = [](const standing& one) { return one.so_far.median; };
  std::set<const standing*> close;
  for (const standing* other : {field.data(), &*std::ranges::min_element(field, {}, median)}) {
    for (const standing& one : field) {
      if (&one != other && std::abs(median(one) / median(*other) - 1) < 3 * precision)
        close.insert({&one, other});
    }
  }
  for (const standing& one : field) {
    if (!close.contains(&one)) one.runner->set_precision(usual_share * precision);
  }
}

}  // namespace

double opening_precision(const sampling& options, const variant_runner& runner,
                         std::size_t entered) {
  const bool is_duel = entered > 1 && entered < least_for_sweep;
  return options.precision * (runner.timer && is_duel ? close_gpu_share : usual_share);
}

void judge_race(const sampling& options, const std::vector<variant_runner*>& runners,
                unsigned rounds_done, bool drops_losers) {
  if (rounds_done % first_judged_round != 0 ||
      !std::has_single_bit(rounds_done / first_judged_round))
    return;
  std::vector<standing> field;
  for (variant_runner* runner : runners) {
    if (runner->measured.dropped) continue;
    if (runner->samples().size() < first_judged_round) return;
    field.push_back({runner, estimate_median(runner->samples())});
  }
  if (field.empty()) return;
  if (drops_losers) drop_losers(field, options.precision);
  ease_clear_verdicts(field, options.precision);
}

}  // namespace kerntime
