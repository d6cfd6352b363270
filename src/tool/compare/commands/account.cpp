// What follows from the timed runs and the recorded ones together.

#include "compare/commands/trials.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

// Starting the same program from two paths can differ by this much.
constexpr duration smallest_difference = 100us;

std::vector<duration> over(const std::vector<summary>& runs, const auto& time_of) {
  std::vector<duration> times(runs.size());
  std::ranges::transform(runs, times.begin(), time_of);
  return times;
}

double covariance(const std::vector<duration>& first, const std::vector<duration>& second) {
  const auto count = static_cast<double>(first.size());
  const duration first_mean = std::accumulate(first.begin(), first.end(), duration{}) / count;
  const duration second_mean = std::accumulate(second.begin(), second.end(), duration{}) / count;
  double sum = 0;
  for (std::size_t i = 0; i < first.size(); ++i)
    sum += (first[i] - first_mean).count() * (second[i] - second_mean).count();
  return sum / count;
}

bool is_usable(const recorded_account& account) { return account.wall && account.problem.empty(); }

}  // namespace

recorded_account account_for(const std::vector<summary>& runs, const estimate& untraced) {
  const auto median = [&](const auto& time_of) {
    return estimate_median(over(runs, time_of)).median;
  };
  const auto fixed = [](const summary& run) {
    return run.used_cuda ? run.time.host[category::cuda_startup] + run.time.host[category::exit]
                         : 0ns;
  };
  recorded_account account;
  account.used_cuda = std::ranges::any_of(runs, &summary::used_cuda);
  account.wall = estimate_across(over(runs, [](auto& run) { return run.run.wall; }));
  if (runs.size() > 1) account.tracing = speedup_of(account.wall, untraced, smallest_difference);
  account.startup_and_exit = median(fixed);
  // Start-up varies by more than many programs' own work, so the rest is taken from the recorded
  // run itself, and not by subtracting one run's start-up from another's whole.
  account.without_startup =
      std::min(untraced.median, median([&](auto& run) {
                 return run.run.wall - fixed(run) - run.time.host[category::recorder];
               }));
  account.kernel_time =
      median([](auto& run) { return run.time.gpu.computing + run.time.gpu.both; });
  account.timers = static_cast<unsigned>(runs[0].timers.size());
  account.wrong_timers = static_cast<unsigned>(runs[0].wrong_timers());

  // The lines add up to the whole, so their covariances with it add up to its variance.
  double all_shares = 0;
  for (const category_names& line : categories) {
    const std::vector<duration> times =
        over(runs, [&](auto& run) { return run.time.host[line.which]; });
    if (std::ranges::max(times) == duration{}) continue;
    account.ledger.push_back({std::string(line.key), estimate_median(times).median,
                              std::ranges::min(times), std::ranges::max(times),
                              std::max(covariance(times, account.wall.samples), 0.0)});
    all_shares += account.ledger.back().share_of_spread;
  }
  for (recorded_line& line : account.ledger) line.share_of_spread /= std::max(all_shares, 1.0);
  std::ranges::stable_sort(account.ledger, std::greater{}, &recorded_line::median);
  for (const summary& run : runs) {
    for (const notice& lack : run.notices) {
      const bool hides_time = lack.makes_incomplete || lack.kind == "narrowed";
      if (hides_time && account.problem.empty()) account.problem = lack.message;
    }
  }
  return account;
}

void add_speedups(comparison& compared) {
  const command_result& baseline = compared.commands[0];
  const auto part = [](const command_result& one, duration recorded_account::*which) {
    return one.recorded.used_cuda ? one.recorded.*which : one.time.median;
  };
  for (command_result& one : std::span(compared.commands).subspan(1)) {
    one.speedup = speedup_of(baseline.time, one.time, smallest_difference);
    if (!is_usable(baseline.recorded) || !is_usable(one.recorded) ||
        !(baseline.recorded.used_cuda || one.recorded.used_cuda))
      continue;
    const auto ratio_of = [&](duration recorded_account::*which) {
      return part(one, which) > duration{} ? part(baseline, which) / part(one, which) : 0;
    };
    one.speedup_without_startup = ratio_of(&recorded_account::without_startup);
    one.ratio_to_kernel_time = ratio_of(&recorded_account::kernel_time);
  }
}

}  // namespace kerntime
