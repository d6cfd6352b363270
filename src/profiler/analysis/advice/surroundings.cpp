#include "analysis/advice/surroundings.hpp"

namespace kerntime {
namespace {

bool comes_in_most(std::span<const interval> stretches, std::span<const nanos> moments) {
  const auto holds_one = [&](interval when) {
    const auto next = std::ranges::lower_bound(moments, when.start);
    return next != moments.end() && *next < when.end;
  };
  return 2 * moments.size() > stretches.size() &&
         2 * std::ranges::count_if(stretches, holds_one) > std::ssize(stretches);
}

}  // namespace

path_id call_around(const loop& found, const user_lines& lines, const line_costs& costs) {
  std::vector<bool> is_run(lines.path_count()), has_other_line(lines.path_count());
  for (auto path = static_cast<path_id>(is_run.size()); path-- > 1;) {
    const bool runs = is_run[path] || costs.by_path[path].host > 0ns;
    (runs ? is_run : has_other_line)[lines.caller(path)] = true;
  }
  path_id around = lines.caller(found.first);
  while (around != 0 && !has_other_line[around]) around = lines.caller(around);
  return around;
}

bool is_timed_by_library(const run_facts& run, const user_lines& lines, const work_graph& graph) {
  const site_tree& sites = lines.sites;
  const auto records = std::ranges::count_if(graph.calls, [&](const call_node& call) {
    if (run.role_of_kind(call.kind) != call_role::event_record) return false;
    site_id frame = sites.site_of(run.recorded.call_kinds[call.kind].stack);
    while (frame != 0 && !sites.is_users(frame) && sites.past_benchmarker(frame) == frame)
      frame = sites.caller(frame);
    return sites.past_benchmarker(frame) != frame;
  });
  return records >= std::ssize(graph.steps);
}

void find_reliance(const std::vector<std::vector<interval>>& around_waits,
                   std::span<const timer_stops> timers, const run_facts& run,
                   const work_graph& graph, advice_setting& into) {
  std::vector<nanos> readings;
  for (const call_node& call : graph.calls) {
    if (run.role_of_kind(call.kind) == call_role::event_elapsed)
      readings.push_back(call.recorded.start);
  }
  for (const std::vector<interval>& waits : around_waits) {
    into.reads_events |= comes_in_most(waits, readings);
    for (const timer_stops& timer : timers) {
      if (into.timer == nullptr && comes_in_most(waits, timer.times)) into.timer = &timer;
    }
  }
}

}  // namespace kerntime
