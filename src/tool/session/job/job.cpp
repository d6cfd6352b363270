#include "session/job/job.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "session/evidence.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

// A rank stands out only beyond what starting a process varies by.
constexpr double notable_share = 0.05;
constexpr double startup_noise = 0.25;
constexpr nanos notable_time = 20ms;
constexpr double least_share_of_excess = 0.1;
constexpr std::size_t most_reasons = 3;

across_ranks spread_of(const std::vector<rank_summary>& ranks, const auto& time_of) {
  std::vector<nanos> times(ranks.size());
  std::ranges::transform(ranks, times.begin(), time_of);
  const auto most = std::ranges::max_element(times);
  across_ranks spread{std::ranges::min(times),
                      {},
                      *most,
                      ranks[static_cast<std::size_t>(most - times.begin())].rank};
  spread.median = quantile(times, 0.5);
  return spread;
}

excess excess_of(std::string name, const std::vector<rank_summary>& ranks,
                 const rank_summary& slowest, const auto& time_of) {
  std::vector<nanos> others;
  for (const rank_summary& rank : ranks) {
    if (&rank != &slowest) others.push_back(time_of(rank));
  }
  return {std::move(name), time_of(slowest), quantile(others, 0.5)};
}

auto time_in(const std::map<u32, nanos>& by_rank) {
  return [&by_rank](const rank_summary& rank) {
    const auto found = by_rank.find(rank.rank);
    return found != by_rank.end() ? found->second : 0ns;
  };
}

bool is_collective(std::string_view kernel) { return kernel.starts_with("nccl"); }

void keep_largest(std::vector<excess>& reasons, nanos whole) {
  const auto extra = [](const excess& e) { return e.there - e.elsewhere; };
  std::erase_if(reasons, [&](auto& e) { return ratio(extra(e), whole) < least_share_of_excess; });
  std::ranges::stable_sort(reasons, std::greater{}, extra);
  reasons.resize(std::min(reasons.size(), most_reasons));
}

}  // namespace

void job_builder::add(const std::string& file, const summary& run) {
  if (ranks_.empty()) std::tie(job_.command, job_.size) = std::tie(run.command, run.place->ranks);
  const u32 rank = run.place->rank;
  if (ranks_.contains(rank))
    return job_.left_out.push_back(text("'{}' is a second recording of rank {}.", file, rank));

  nanos collectives{};
  for (const kernel_summary& kernel : run.kernels) {
    kernel_times_[kernel.name][rank] += kernel.total;
    if (is_collective(kernel.name)) collectives += kernel.total;
  }
  const ledger& host = run.time.host;
  ranks_[rank] = {rank,
                  run.place->host,
                  run.run,
                  run.complete,
                  host,
                  run.time.gpu.busy(),
                  host[category::mpi] + std::min(collectives, host[category::kernel_wait]),
                  run.all_kernels.total - collectives};
  job_.is_light |= run.has_untraced_launches();

  std::vector<notice> notices = run.notices;
  if (run.run.exit_code != 0 && run.run.signal == 0)
    notices.push_back(
        {"exit-code", text("The program exited with status {}.", run.run.exit_code), false});
  // Messages differ in their figures, so the first of each kind speaks for the rest.
  for (const notice& lack : notices) {
    auto known = std::ranges::find_if(job_.notices, [&](auto& n) {
      return n.first.kind == lack.kind &&
             (n.first.message == lack.message || !is_one_of(lack.kind, {"signal", "exit-code"}));
    });
    auto& ranks =
        (known != job_.notices.end() ? *known : job_.notices.emplace_back(lack, std::vector<u32>()))
            .second;
    if (ranks.empty() || ranks.back() != rank) ranks.push_back(rank);
  }
  timers_.add(rank, run.timers);
  for (const std::string& gap : gaps_in_audit(run))
    job_.gaps_in_audit.push_back(text("Rank {}: {}", rank, gap));
}

void job_builder::find_slowest() {
  const std::vector<rank_summary>& ranks = job_.ranks;
  const auto by = [&](nanos (rank_summary::*measure)() const, nanos noise) {
    const rank_summary& most = *std::ranges::max_element(ranks, {}, measure);
    const excess work = excess_of("", ranks, most, std::mem_fn(measure));
    const nanos notable = std::max({notable_time, scaled(work.elsewhere, notable_share), noise});
    return slowest_rank{most.rank,
                        most.host_name,
                        work,
                        work.there - work.elsewhere > notable,
                        measure == &rank_summary::gpu_work,
                        {},
                        {}};
  };
  slowest_rank found =
      job_.is_light ? by(&rank_summary::kernel_work, 0ns)
                    : by(&rank_summary::own_work,
                         scaled(job_.mean[category::cuda_startup] + job_.mean[category::exit],
                                startup_noise));
  // Waiting that cannot be seen evens out the ranks' times, but not their work on the GPU.
  if (slowest_rank busiest =
          by(&rank_summary::gpu_work, scaled(job_.wall.median, notable_share / 2));
      !job_.is_light && !found.stands_out && busiest.stands_out)
    found = std::move(busiest);
  const rank_summary& rank = *std::ranges::find(ranks, found.rank, &rank_summary::rank);
  const nanos extra = found.own_work.there - found.own_work.elsewhere;
  if (found.stands_out) {
    for (const category_names& line : categories) {
      if (line.which >= category::mpi || job_.is_light) continue;
      found.ledger_lines.push_back(excess_of(std::string(line.key), ranks, rank, [&](auto& r) {
        const nanos behind_others =
            line.which == category::kernel_wait ? r.waiting - r.host[category::mpi] : 0ns;
        return r.host[line.which] - behind_others;
      }));
    }
    for (const auto& [name, by_rank] : kernel_times_) {
      if (!is_collective(name))
        found.kernels.push_back(excess_of(name, ranks, rank, time_in(by_rank)));
    }
    keep_largest(found.ledger_lines, extra);
    keep_largest(found.kernels, extra);
  }
  job_.slowest = std::move(found);
}

job_summary job_builder::finish() && {
  for (u32 rank = 0; rank < job_.size; ++rank)
    ranks_.contains(rank) ? job_.ranks.push_back(ranks_[rank]) : job_.missing.push_back(rank);
  if (!job_.missing.empty()) {
    job_.gaps_in_audit.insert(job_.gaps_in_audit.begin(),
                              text("There is no recording of {}.", ranks_text(job_.missing)));
  }
  const std::vector<rank_summary>& ranks = job_.ranks;
  job_.wall = spread_of(ranks, [](auto& r) { return r.run.wall; });
  job_.gpu_busy = spread_of(ranks, [](auto& r) { return r.gpu_busy; });
  for (const category_names& line : categories) {
    job_.lines[static_cast<std::size_t>(line.which)] =
        spread_of(ranks, [&](auto& r) { return r.host[line.which]; });
    for (const rank_summary& rank : ranks)
      job_.mean[line.which] += per(rank.host[line.which], ranks.size());
  }
  for (const auto& [name, by_rank] : kernel_times_)
    job_.kernels.push_back({spread_of(ranks, time_in(by_rank)), name});
  std::ranges::stable_sort(job_.kernels, std::greater{}, &named_spread::most);
  // A rank that was killed may have been waiting in a call that never returned.
  if (ranks.size() > 1 && std::ranges::none_of(ranks, [](auto& r) { return r.run.signal != 0; }))
    find_slowest();
  job_.timers = timers_.finish();
  return std::move(job_);
}

}  // namespace kerntime
