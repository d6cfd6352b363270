#include <cmath>
#include <map>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "results/result_set.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

// Below these, a difference may lie in the method and not in the variants.
constexpr duration gpu_floor{100};
constexpr duration host_floor{500};

struct point {
  double size;
  factor speed;
};

break_even crossing(break_even described, const std::vector<point>& points) {
  const auto wins = [](const point& p) { return p.speed.measurable && p.speed.value > 1; };
  const auto first_win = std::find_if_not(points.rbegin(), points.rend(), wins).base();
  using enum break_even::outcome;
  described.found = first_win == points.end() ? not_at_largest : between;
  described.size = points.back().size;
  if (first_win == points.begin())
    std::tie(described.found, described.size) = std::pair(at_every_size, points[0].size);
  if (described.found != between) return described;
  const point& behind = *std::prev(first_win);
  const double lag = -std::log(std::min(behind.speed.value, 1.0));
  described.size = behind.size * std::pow(first_win->size / behind.size,
                                          lag / (lag + std::log(first_win->speed.value)));
  return described;
}

std::vector<const measurement*> timed_in(const result& compared) {
  std::vector<const measurement*> timed;
  for (const measurement& m : compared.measurements) {
    if (m.time) timed.push_back(&m);
  }
  return timed;
}

factor faster(const measurement& a, const measurement& b, estimate measurement::*by,
              double precision) {
  const bool any_gpu = a.timed_by != method::wall_clock || b.timed_by != method::wall_clock;
  return speedup_of(a.*by, b.*by, any_gpu ? gpu_floor : duration{},
                    std::min(trivial_share, precision / 2));
}

std::vector<std::string> winners_of(const result& compared, double precision) {
  std::vector<const measurement*> timed = timed_in(compared);
  std::ranges::stable_sort(timed, {}, [](const measurement* m) { return m->time.median; });
  std::vector<std::string> winners;
  for (const measurement* m : timed) {
    if (timed.size() > 1 && !m->dropped &&
        !faster(*timed[0], *m, &measurement::time, precision).measurable)
      winners.push_back(m->name);
  }
  return winners;
}

double positive_number(const std::string& value) {
  const double number = number_in<double>(value).value_or(0);
  return number > 1e-30 && number < 1e30 ? number : 0;
}

}  // namespace

std::string title_of(const result& one) {
  std::string title = one.benchmark;
  for (const parameter& p : one.parameters) title += text(" {}={}", p.name, p.value);
  return title;
}

std::vector<std::string> paths_of(const std::vector<scope_summary>& scopes) {
  constexpr int deepest = 64;
  std::vector<std::string> paths;
  std::vector<std::string_view> open;
  for (const scope_summary& s : scopes) {
    open.resize(std::min(open.size(), static_cast<std::size_t>(std::clamp(s.depth, 0, deepest))));
    open.emplace_back(s.name);
    paths.push_back(joined(open, "/"));
  }
  return paths;
}

double share_of_peak(const result_set& set, const result& one, const measurement& m) {
  const auto gpu = std::ranges::find(set.gpus, one.device, &gpu_facts::index);
  if (m.timed_by == method::wall_clock || gpu == set.gpus.end() || gpu->peak_bytes_per_second <= 0)
    return 0;
  return rate(one.bytes, m) / gpu->peak_bytes_per_second;
}

void add_speedups(result& compared, bool outputs_checked, double precision) {
  compared.speedups.clear();
  compared.winners = winners_of(compared, precision);
  const std::vector<const measurement*> timed = timed_in(compared);
  if (timed.size() < 2) return;
  const auto waited = [](const measurement& m) -> auto& { return m.latency ? m.latency : m.time; };
  const auto overall = [&](const measurement& m) -> auto& {
    return m.end_to_end ? m.end_to_end : waited(m);
  };
  const measurement& baseline = *timed[0];
  for (const measurement* m : std::span(timed).subspan(1)) {
    speedup& found = compared.speedups.emplace_back();
    found.name = m->name;
    found.baseline = baseline.name;
    found.kernel_only = faster(baseline, *m, &measurement::time, precision);
    found.sustained = faster(baseline, *m, &measurement::sustained, precision);
    found.outputs_checked = outputs_checked;
    found.cache_modes_differ = m->cache_mode != baseline.cache_mode;
    if (m->latency || baseline.latency)
      found.launch_to_done = speedup_of(waited(baseline), waited(*m), host_floor);
    if (m->end_to_end || baseline.end_to_end)
      found.with_transfers = speedup_of(overall(baseline), overall(*m), host_floor);
  }
}

void add_rival(result& compared, const result& pair, const std::string& name, double precision) {
  compared.speedups.insert(compared.speedups.end(), pair.speedups.begin(), pair.speedups.end());
  std::ranges::copy_if(pair.measurements, std::back_inserter(compared.measurements),
                       [&](const measurement& m) { return m.name == name; });
  for (const std::string& note : pair.notes) {
    if (std::ranges::count(compared.notes, note) == 0) compared.notes.push_back(note);
  }
  compared.winners = winners_of(compared, precision);
}

bool has_failed(const result& one) {
  return !one.error.empty() ||
         std::ranges::any_of(one.measurements, [](auto& m) { return !m.mismatch.empty(); });
}

std::vector<size_sweep> find_sweeps(const result_set& set) {
  std::map<std::tuple<std::string, int, std::string>, size_sweep> by_name;
  for (const result& one : set.results) {
    const auto size =
        std::ranges::find_if(one.parameters, [](auto& p) { return positive_number(p.value) > 0; });
    if (size == one.parameters.end()) continue;
    std::string others = one.benchmark;
    for (const parameter& p : one.parameters)
      others += &p == &*size ? "" : text(" {}={}", p.name, p.value);
    by_name.try_emplace({others, one.device, size->name}, size_sweep{others, size->name, {}})
        .first->second.points.emplace_back(positive_number(size->value), &one);
  }
  std::vector<size_sweep> sweeps;
  for (auto& [key, sweep] : by_name) {
    std::ranges::sort(sweep.points);
    if (sweep.points.front().first < sweep.points.back().first) sweeps.push_back(std::move(sweep));
  }
  return sweeps;
}

std::vector<break_even> find_break_evens(const size_sweep& sweep) {
  std::map<std::tuple<std::string, std::string, bool>, std::vector<point>> curves;
  for (const auto& [size, one] : sweep.points) {
    for (const speedup& s : one->speedups) {
      for (const bool transfers : {false, true}) {
        const factor& speed = transfers ? s.with_transfers : s.kernel_only;
        if (speed.value > 0) curves[{s.name, s.baseline, transfers}].push_back({size, speed});
      }
    }
  }
  std::vector<break_even> found;
  for (const auto& [key, points] : curves) {
    const auto& [name, baseline, transfers] = key;
    if (points.size() < 2) continue;
    break_even& one = found.emplace_back(
        crossing({sweep.benchmark, name, baseline, sweep.axis, transfers}, points));
    for (const auto& [size, at_size] : sweep.points) {
      for (const measurement& m : at_size->measurements)
        one.kernel_only |= !transfers && (m.name == name || m.name == baseline) &&
                           m.timed_by == method::gated_events;
    }
  }
  return found;
}

std::vector<break_even> find_break_evens(const result_set& set) {
  std::vector<break_even> found;
  for (const size_sweep& sweep : find_sweeps(set))
    std::ranges::move(find_break_evens(sweep), std::back_inserter(found));
  return found;
}

}  // namespace kerntime
