#include "measure/sampler.hpp"

#include <algorithm>
#include <random>

#include "stats/estimate.hpp"

namespace kerntime {
namespace {

constexpr std::size_t least_for_leading = 24;
constexpr std::size_t least_for_others = 10;
// Even past the time limit, since fewer say nothing of their own error. Only a very slow body gets
// fewer.
constexpr std::size_t least_rounds = 6;
constexpr double patience = 20;
constexpr std::size_t most_samples = 20'000;
constexpr std::size_t most_in_a_turn = 8;
constexpr std::size_t warm_up_window = 3;
constexpr double steady_within = 0.02;

std::optional<duration> take(const bench_context& context, probe& p) {
  if (context.stop_requested != nullptr && *context.stop_requested != 0) throw interrupted{};
  return p.take();
}

struct progress {
  probe* of;
  std::vector<duration> samples;
  duration cost{};  // of its last sample
  std::size_t next_check = 0;

  void update() {
    of->found = estimate_median(samples);
    const std::size_t least = of->leads ? least_for_leading : least_for_others;
    of->found.precise =
        samples.size() >= least &&
        half_width(of->found) <= std::max(of->precision * of->found.median, of->good_enough);
    next_check = std::max(
        least, samples.size() + samples.size() / 4);  // each look is a chance to stop by luck
  }
  bool is_done() const { return of->found.precise || samples.size() >= most_samples; }
};

}  // namespace

duration warm_up(const bench_context& context, probe& warming) {
  const duration deadline = context.now() + context.options.time_limit / 5;
  duration previous{};
  while (context.now() < deadline) {
    std::vector<duration> window;
    while (window.size() < warm_up_window && context.now() < deadline) {
      if (const auto sample = take(context, warming)) window.push_back(*sample);
    }
    const duration median = estimate_median(window).median;
    if (abs(median - previous) <= std::max(steady_within * median, 2 * warming.good_enough)) break;
    previous = median;
  }
  return previous;
}

void sample_all(const bench_context& context, std::span<probe* const> probes, duration time_limit) {
  std::vector<progress> all;
  for (probe* p : probes)
    all.push_back({p, {}, {}, p->leads ? least_for_leading : least_for_others});
  std::minstd_rand order(1);
  const duration began = context.now();
  for (std::size_t round = 0;; ++round) {
    const duration spent = context.now() - began;
    const bool out_of_time = spent > time_limit && (round >= least_rounds ||
                                                    (round > 0 && spent > patience * time_limit));
    if (out_of_time || std::ranges::all_of(all, &progress::is_done)) break;
    const bool leaders_done =
        std::ranges::all_of(all, [](auto& p) { return !p.of->leads || p.is_done(); });
    const duration slowest = std::ranges::max_element(all, {}, &progress::cost)->cost;
    std::ranges::shuffle(all, order);
    for (progress& p : all) {
      if (p.of->leads ? leaders_done || p.samples.size() >= most_samples : p.is_done()) continue;
      // Beside a much slower probe, a quick one can afford several samples a round.
      const double affordable = p.cost > duration{} && !p.is_done() ? slowest / p.cost / 4 : 1;
      // The slow one has left the host's caches cold, which the first sample after it would show.
      if (p.cost > duration{} && slowest > 8 * p.cost) take(context, *p.of);
      for (std::size_t turn =
               std::clamp<std::size_t>(static_cast<std::size_t>(affordable), 1, most_in_a_turn);
           turn > 0; --turn) {
        const duration before = context.now();
        if (const auto sample = take(context, *p.of)) p.samples.push_back(*sample);
        p.cost = context.now() - before;
      }
      if (p.samples.size() >= p.next_check) p.update();
    }
  }
  for (progress& p : all) {
    const bool was_precise = p.of->found.precise;
    p.update();
    p.of->found.precise |= was_precise;
  }
}

}  // namespace kerntime
