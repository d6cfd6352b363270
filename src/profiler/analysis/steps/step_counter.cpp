#include "analysis/steps/step_counter.hpp"

namespace kerntime {
namespace {

constexpr u64 most_groups = 200;
constexpr std::size_t slow_steps_named = 3;
constexpr double slow_factor = 2;
constexpr nanos least_delay = 1ms;  // the system alone holds a thread up for less

}  // namespace

step_counter::step_counter(const run_index& run, const user_lines& lines, const loop& of)
    : run_(run), loop_(of), starts_(run, lines, of) {
  if (loop_.mark) return;
  add_steady({0, loop_.starts, loop_.starts});
  is_over_ = true;
}

step_extent step_counter::steady() const {
  step_extent known = times_.steady;
  if (is_over_) return known;
  if (times_.measured == 0 && begun_ > loop_.warm_up) known = open_;
  known.submitted.end = known.elapsed.end = never;
  return known;
}

void step_counter::add(const slice_index& part) {
  const slice& rows = part.rows;
  nanos from = rows.span.start;
  const auto follow_work_until = [&](nanos moment) {
    const interval when{std::exchange(from, moment), moment};
    for (const u32 t : run_.threads_of(run_.process_of(loop_.thread))) {
      const thread_rows& thread = rows.threads[t];
      if (thread.calls.empty()) continue;
      const auto calls = thread.calls_in(when);
      const std::size_t first = thread.first_op(calls.first), last = thread.first_op(calls.last);
      rows_ += calls.size() + last - first;
      for (std::size_t op = first; op < last && loop_.includes(t); ++op)
        work_ends_ = std::max(work_ends_, thread.ops[op].end());
    }
  };
  for (const nanos start : is_over_ ? std::vector<nanos>() : starts_.in(rows)) {
    follow_work_until(start);
    begin_step(start);
    if (is_over_) break;
  }
  if (!is_over_) follow_work_until(rows.span.end);
  times_.gpu_busy +=
      part.busy(run_.process_of(loop_.thread)).overlap(steady().elapsed.clipped(rows.span));
}

void step_counter::begin_step(nanos start) {
  const nanos over = std::max({start, work_ends_, open_.elapsed.start});
  const u64 rows = std::exchange(rows_, 0);
  if (begun_ > 0) {
    open_.submitted.end = start;
    open_.elapsed.end = over;
    // Nothing is measured past a stretch that was not recorded whole.
    const bool is_whole = run_.is_whole(run_.process_of(loop_.thread), open_.submitted);
    is_over_ = !is_whole && open_.number >= loop_.warm_up;
    if (is_over_) return;
    if (open_.number % (loop_.count / most_groups + 1) == 0) times_.groups.push_back({open_});
    step_group& group = times_.groups.back();
    ++group.steps;
    group.total += open_.elapsed.length();
    group.longest = std::max(group.longest, open_.elapsed.length());
    if (open_.number >= loop_.warm_up) {
      add_steady(open_);
      times_.rows += rows;
    }
  }
  open_ = {begun_++, {start, start}, {over, over}};
  is_over_ = begun_ == loop_.count;
}

void step_counter::add_steady(const step_extent& step) {
  if (times_.measured++ == 0) times_.steady = step;
  times_.steady.submitted.end = step.submitted.end;
  times_.steady.elapsed.end = step.elapsed.end;
  durations_.add(step.elapsed.length());
  std::vector<step_extent>& slowest = times_.slowest;
  const auto length = [](const step_extent& one) { return one.elapsed.length(); };
  if (slowest.size() == slow_steps_named && length(step) <= length(slowest.back())) return;
  slowest.insert(std::ranges::upper_bound(slowest, length(step), std::greater{}, length), step);
  slowest.resize(std::min(slowest.size(), slow_steps_named));
}

step_times step_counter::finish() && {
  times_.lower_quartile = durations_.quantile(0.25);
  times_.median = durations_.quantile(0.5);
  times_.upper_quartile = durations_.quantile(0.75);
  const nanos slow =
      std::max(scaled(times_.upper_quartile, slow_factor), times_.median + least_delay);
  times_.slow_count = durations_.count_above(slow);
  std::erase_if(times_.slowest,
                [&](const step_extent& one) { return one.elapsed.length() <= slow; });
  return std::move(times_);
}

}  // namespace kerntime
