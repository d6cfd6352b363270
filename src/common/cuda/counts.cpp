#include "cuda/counts.hpp"

namespace kerntime {
namespace {

constexpr nanos clock_slack = 1us;  // between the samples' times and the records'
constexpr nanos least_part_seen = 2ms;
constexpr std::size_t fewest_inner_samples = 3;

interval widened(interval when) { return {when.start - clock_slack, when.end + clock_slack}; }
bool meet(interval a, interval b) { return !a.clipped(b).empty(); }

std::span<const counter_sample> touching(std::span<const counter_sample> samples, interval when) {
  const auto first = std::ranges::partition_point(
      samples, [&](const counter_sample& s) { return s.when.end <= when.start; });
  const auto last = std::ranges::partition_point(
      first, samples.end(), [&](const counter_sample& s) { return s.when.start < when.end; });
  return {first, last};
}

void add_to(metric_amounts& sum, const metric_amounts& more) {
  for (std::size_t m = 0; m < metric_count; ++m) sum[m] += more[m];
}

}  // namespace

void launch_counts::add(const launch_counts& other) {
  duration += other.duration;
  seen += other.seen;
  doubt = std::max(doubt, other.doubt);
  add_to(amounts, other.amounts);
}

launch_counts counts_of(interval launch, std::span<const counter_sample> samples,
                        std::span<const interval> work) {
  launch_counts found{launch.length()};
  const auto near = touching(samples, widened(launch));
  if (!near.empty())
    found.seen = launch.clipped({near.front().when.start, near.back().when.end}).length();
  if (near.empty() || found.seen < std::min(found.duration, least_part_seen)) {
    found.doubt = count_doubt::unseen;
    return found;
  }
  nanos overlap = -launch.length();
  for (const interval other : work) overlap += other.clipped(launch).length();
  // A kernel may be let in while the one before it drains.
  if (overlap > std::max(2 * clock_slack, launch.length() / 50)) {
    found.doubt = count_doubt::overlapped;
    return found;
  }

  metric_amounts inner{};
  nanos inner_time{};
  std::size_t inner_samples = 0;
  for (const counter_sample& sample : near) {
    if (!launch.contains(sample.when)) continue;
    add_to(inner, sample.amounts);
    inner_time += sample.when.length();
    ++inner_samples;
  }
  found.amounts = inner;
  for (const counter_sample& sample : near) {
    if (launch.contains(sample.when)) continue;
    metric_amounts own = sample.amounts;
    const auto is_neighbour = [&](interval other) {
      return other != launch && meet(widened(other), sample.when);
    };
    // Of a sample that a neighbour shares, it gets no more than it took in the rest of its time.
    if (std::ranges::any_of(work, is_neighbour)) {
      if (inner_samples < fewest_inner_samples) found.doubt = count_doubt::too_short;
      const double part = ratio(sample.when.clipped(launch).length(), inner_time);
      for (std::size_t m = 0; m < metric_count; ++m) own[m] = std::min(own[m], inner[m] * part);
    }
    add_to(found.amounts, own);
  }
  return found;
}

bool shows_other_process(std::span<const counter_sample> samples, std::span<const interval> work) {
  // The driver runs a few short kernels of its own, which have no records.
  constexpr nanos most_unexplained = 100us;
  constexpr double least_issue = 0.002;
  const auto busy_time = [&](const counter_sample& s) {
    return s.amounts[metric::issue] > least_issue * as_double(s.when.length()) ? s.when.length()
                                                                               : 0ns;
  };
  nanos unexplained{};
  for (const counter_sample& sample : samples) unexplained += busy_time(sample);
  nanos explained_until = -never;
  for (const interval op : work) {
    for (const counter_sample& sample : touching(samples, widened(op))) {
      // An idle context is switched back in just as its work starts.
      if (op.contains(widened(sample.when)) && sample.amounts[metric::context_switching] > 0 &&
          sample.when.start > op.start + sampling_period)
        return true;
      if (sample.when.end > explained_until) unexplained -= busy_time(sample);
      explained_until = std::max(explained_until, sample.when.end);
    }
  }
  return unexplained > most_unexplained;
}

counted_launch mean_launch(const launch_counts& sum, u32 launches, metric_set counted) {
  counted_launch mean{per(sum.duration, launches), per(sum.seen, launches), sum.doubt};
  if (sum.seen <= 0ns && mean.doubt == count_doubt::none) mean.doubt = count_doubt::unseen;
  if (mean.doubt != count_doubt::none) return mean;
  using enum metric;
  const metric_amounts& total = sum.amounts;
  const auto has = [&](metric which) { return counted[static_cast<std::size_t>(which)]; };
  const auto stored = [](double share) {
    // The recorder must not need libm, so this rounds by itself.
    return (static_cast<u32>(2 * std::clamp(share, 0.0, 1.0) * counted_launch::whole) + 1) / 2;
  };
  const auto busiest = [&](auto... parts) {
    return stored(std::max({total[parts]...}) / as_double(sum.seen));
  };
  mean.lacks_units =
      !std::ranges::all_of(std::array{l2, l1_data, tensor, fp64, logic, special}, has);
  mean.dram_bytes = static_cast<u64>(total[dram_bytes] * ratio(sum.duration, sum.seen) / launches);
  mean.dram = busiest(dram);
  mean.l2 = busiest(l2);
  mean.l1 = busiest(l1_data, l1_requests, l1_results);
  mean.issue = busiest(issue);
  mean.tensor = busiest(tensor);
  mean.fp64 = busiest(fp64);
  mean.integer = busiest(logic, multiply);
  mean.special = busiest(special);
  if (has(l2_hits) && total[l2_sectors] > 0)
    mean.l2_hit_rate = stored(total[l2_hits] / total[l2_sectors]);
  if (has(warps)) mean.warps = busiest(warps);
  return mean;
}

}  // namespace kerntime
