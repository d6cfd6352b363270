#include "analysis/light/quiet_steps.hpp"

#include <numeric>

#include "analysis/light/kernel_totals.hpp"

namespace kerntime {
namespace {

constexpr double most_other_launches = 0.15;  // in a stretch that is still the loop's
constexpr double fewest_steps_timed = 10, most_steps = 1e15;
constexpr double clearly_longer = 1.1;
constexpr std::size_t most_points = 200;

struct timed_stretch {
  interval when;
  double steps;
};

// The GPU may still be at one window's work when that closes, and not reach the next one's until
// long after it has opened.
interval on_the_gpu(const process_record& process, const process_index& seen,
                    const quiet_row& row) {
  const std::size_t next = first_from(process.windows, row.start);
  interval when = row.when();
  if (next > 0) when.start = std::max(when.start, seen.window_work[next - 1].last_ends);
  const bool is_last_row = &row == &process.quiet.back() || next == process.windows.size() ||
                           (&row)[1].start > process.windows[next].start;
  if (is_last_row && next < process.windows.size())
    when.end = std::max(when.end, seen.window_work[next].backlog_ends);
  return when;
}

void add_times(quiet_steps& found, const std::vector<timed_stretch>& stretches) {
  nanos total{};
  for (const timed_stretch& one : stretches) {
    total += one.when.length();
    found.timed += one.steps;
  }
  if (found.timed < fewest_steps_timed || total <= 0ns) return;
  found.mean = scaled(total, 1 / found.timed);
  // Each stretch begins and ends somewhere inside a step.
  found.error = std::sqrt(static_cast<double>(stretches.size())) / found.timed;
  const std::size_t together = stretches.size() / most_points + 1;
  for (std::size_t first = 0; first < stretches.size(); first += together) {
    nanos time{};
    double steps = 0;
    for (std::size_t i = first; i < std::min(first + together, stretches.size()); ++i) {
      time += stretches[i].when.length();
      steps += stretches[i].steps;
    }
    if (steps >= fewest_steps_timed)
      found.over_time.push_back({stretches[first].when.start, scaled(time, 1 / steps)});
  }
}

}  // namespace

void launch_mix::add(const slice& rows, const step_extent& steady) {
  if (!run_.recorded.run.is_light) return;
  for (const u32 t : run_.threads_of(run_.process_of(loop_.thread))) {
    for (const std::size_t i : rows.threads[t].calls_in(steady.submitted.clipped(rows.span))) {
      if (const auto source = source_of(run_, rows.threads[t], i))
        ++in_steady_steps_[{source->name, 0, source->graph}];
    }
  }
}

// Each kernel of a step gives its own answer. Other work that shares some of them raises only
// those, so the lowest are right, among the kernels that every step launches equally often.
double launch_mix::steps_in(const counts& launched, u64 measured, bool loop_goes_on) const {
  std::vector<double> all, regular;
  for (const auto& [source, count] : in_steady_steps_) {
    const auto found = launched.find(source);
    const double each_step = static_cast<double>(count) / static_cast<double>(measured);
    if (each_step < 0.5) continue;
    all.push_back(std::min(
        found == launched.end() ? 0 : static_cast<double>(found->second) / each_step, most_steps));
    if (count % measured == 0) regular.push_back(all.back());
  }
  std::ranges::sort(all);
  const double lowest = regular.empty() ? 0 : std::ranges::min(regular);
  // A library may have changed to another kernel as the sizes grew.
  if (regular.empty() || (lowest == 0 && loop_goes_on))
    return all.empty() ? 0 : all[(all.size() - 1) / 2];
  // The stretch begins and ends inside a step, so some of its kernels came once more than others.
  std::erase_if(regular, [&](double answer) { return answer > lowest + 1; });
  return std::reduce(regular.begin(), regular.end()) / static_cast<double>(regular.size());
}

std::optional<quiet_steps> launch_mix::steps_between_windows(const step_times& traced,
                                                             nanos next_loop) const {
  const u32 number = run_.process_of(loop_.thread);
  const process_record& process = run_.recorded.processes[number];
  if (!loop_.mark || traced.measured == 0 || process.quiet.empty()) return {};
  std::map<nanos, counts> by_row;
  for (const launch_count_row& row : process.launch_counts)
    by_row[row.start][{row.source.name, 0, row.source.graph}] += row.count;
  double each_step = 0;
  for (const auto& [source, count] : in_steady_steps_)
    each_step += static_cast<double>(count) / static_cast<double>(traced.measured);

  // The loop may go on after the last window that saw it. Either it was still going when that
  // closed, or what follows launches just what its steps do.
  const std::size_t after = first_from(process.windows, loop_.starts.end + 1ns);
  bool is_going =
      after > 0 && process.windows[after - 1].end() - loop_.starts.end < 3 * traced.mean() + 1ms;
  const nanos latest = after < process.windows.size() ? process.windows[after].start : never;
  quiet_steps found;
  std::vector<timed_stretch> stretches;
  for (const quiet_row& row :
       starting_in(process.quiet, {loop_.starts.start, std::min(latest, next_loop)})) {
    const double steps = steps_in(by_row[row.start], traced.measured, row.start < loop_.starts.end);
    if (steps <= 0) continue;
    const bool holds_only_steps =
        std::abs(static_cast<double>(row.launches) / (steps * each_step) - 1) < most_other_launches;
    if (row.start >= loop_.starts.end) {
      is_going |= holds_only_steps;
      if (!is_going) break;
    }
    const interval when = on_the_gpu(process, run_.processes[number], row);
    found.count = std::min(found.count + steps, most_steps);
    found.end = when.end;
    found.were_slowed |= row.was_slowed;
    if (holds_only_steps) stretches.push_back({when, steps});
  }
  if (found.count == 0) return {};
  add_times(found, stretches);
  if (found.mean > scaled(traced.mean(), clearly_longer))
    found.unexplained = scaled(found.mean - traced.mean(), found.timed);
  return found;
}

}  // namespace kerntime
