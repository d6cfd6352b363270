#include "device/kernel_counters.hpp"

#include <map>

#include "cuda/kernel_names.hpp"
#include "cuda/limits.hpp"
#include "cupti/counter_sampler.hpp"
#include "device/kernel_tracer.hpp"

namespace kerntime {
namespace {

// A short kernel runs alone between idle samples, so that all they count is its own. Repeats even
// out the error of its few ticks.
constexpr duration time_wanted = 500us;
constexpr int fewest_runs = 3, most_runs = 16;
// With this much of the work's time, a kernel that cannot be told apart is judged by the whole.
constexpr double stands_for_all = 0.8;

struct counted_run {
  std::optional<std::vector<counter_sample>> samples;
  std::vector<traced_op> ops;  // in order of start
};

struct kernel_counts {
  launch_shape shape;
  launch_counts sum;
  u32 launches = 0;
};

void idle_for(nanos length) {
  for (const auto until = std::chrono::steady_clock::now() + length;
       std::chrono::steady_clock::now() < until;) {
  }
}

counted_work judge(const gpu_facts& gpu, const std::vector<counted_run>& runs, metric_set counted) {
  std::map<std::tuple<std::string, u64, u64>, kernel_counts> by_launch;
  launch_counts whole;
  for (const counted_run& run : runs) {
    std::vector<interval> times(run.ops.size());
    std::ranges::transform(run.ops, times.begin(), &traced_op::when);
    const count_doubt doubt = !run.samples                               ? count_doubt::overflowed
                              : shows_other_process(*run.samples, times) ? count_doubt::shared_card
                                                                         : count_doubt::none;
    const auto count = [&](interval when, std::span<const interval> work) {
      return doubt == count_doubt::none ? counts_of(when, *run.samples, work)
                                        : launch_counts{when.length(), {}, doubt};
    };
    interval all{never, -never};
    nanos busy{};
    for (const traced_op& op : run.ops) {
      all = all.hull(op.when);
      busy += op.when.length();
      if (!op.is_kernel) continue;
      kernel_counts& of = by_launch[{op.name, op.shape.blocks, op.shape.threads}];
      of.shape = op.shape;
      of.sum.add(count(op.when, times));
      ++of.launches;
    }
    launch_counts together = count(all, std::span(&all, 1));
    together.seen = scaled(std::min(busy, all.length()), ratio(together.seen, together.duration));
    together.duration = std::min(busy, all.length());
    whole.add(together);
  }

  const counted_launch one_call = mean_launch(whole, static_cast<u32>(runs.size()), counted);
  std::vector<std::pair<nanos, kernel_limit>> ranked;
  for (const auto& [key, of] : by_launch) {
    counted_launch mean = mean_launch(of.sum, of.launches, counted);
    if (mean.doubt == count_doubt::too_short &&
        ratio(of.sum.duration, whole.duration) >= stands_for_all)
      mean = one_call;
    kernel_limit& limit =
        ranked
            .emplace_back(of.sum.duration,
                          limit_of(of.shape, gpu.room, static_cast<u32>(gpu.multiprocessors)))
            .second;
    limit.kernel = readable_name(std::get<0>(key));
    add_counts(limit, mean);
  }
  std::ranges::stable_sort(ranked, std::greater{}, &std::pair<nanos, kernel_limit>::first);
  counted_work found{counter_state::on};
  for (auto& [time, limit] : ranked) found.kernels.push_back(std::move(limit));
  if (one_call.doubt == count_doubt::none)
    found.dram_bytes = static_cast<double>(one_call.dram_bytes);
  return found;
}

}  // namespace

counted_work count_on(const gpu_facts& gpu, const std::function<void()>& prepare,
                      const std::function<void()>& work, duration length) {
  if (is_profiled()) return {counter_state::taken};
  // The host may be slower under tracing, and the buffer must not overflow.
  const nanos period =
      std::max(sampling_period, rounded_nanos(8 * length.count() / counter_sampler::most_samples));
  const int wanted = std::clamp(static_cast<int>(time_wanted / std::max<duration>(length, 1us)),
                                fewest_runs, most_runs);
  counted_work found{counter_state::unsupported};
  std::string why_untraced;
  keep_tracing_during([&] {
    // The first traced launch of a kernel is slow.
    if (!trace_ops([&] { prepare(), work(); }, why_untraced)) return;
    counter_sampler sampler(attached_cupti(), static_cast<u32>(gpu.index), period);
    std::vector<counted_run> runs;
    while (std::ssize(runs) < wanted && (runs.empty() || runs.back().samples)) {
      prepare();
      nanos took{};
      auto ops = trace_ops(
          [&] {
            if (!sampler.start()) return;
            const auto began = std::chrono::steady_clock::now();
            idle_for(4 * period);
            work();
            idle_for(3 * period);
            took = std::chrono::steady_clock::now() - began;
            sampler.stop();
          },
          why_untraced);
      found.state = sampler.state();
      if (!ops || found.state != counter_state::on) return;
      std::ranges::sort(*ops, {}, [](const traced_op& op) { return op.when.start; });
      runs.push_back({sampler.take(took + 500us, trace_origin()), std::move(*ops)});
    }
    found = judge(gpu, runs, sampler.counted());
  });
  return found;
}

}  // namespace kerntime
