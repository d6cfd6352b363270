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
  if (!loop_.mark) {
    add_steady({0, loop_.starts, loop_.starts});
    end_run();
  } else if (run.is_whole(run.process_of(of.thread), of.starts)) {
    to_measure_.emplace_back(of.warm_up, of.count - 1);
  } else {
    find_whole_steps(lines);
  }
  is_over_ = to_measure_.empty();
}

// Only steps that were recorded whole are measured.
void step_counter::find_whole_steps(const user_lines& lines) {
  step_starts starts(run_, lines, loop_);
  u64 number = 0;
  nanos last{};
  run_.slices.each("finding its steps", [&](const slice& rows) {
    for (const nanos start : starts.in(rows)) {
      const interval step{std::exchange(last, start), start};
      if (number++ <= loop_.warm_up || !run_.is_whole(run_.process_of(loop_.thread), step))
        continue;
      if (to_measure_.empty() || to_measure_.back().second != number - 2)
        to_measure_.emplace_back(number - 2, 0);
      to_measure_.back().second = number - 1;
    }
  });
}

std::vector<step_extent> step_counter::steady() const {
  std::vector<step_extent> runs = ended_runs_;
  if (is_over_ || begun_ <= to_measure_.front().first) return runs;
  step_extent& known = runs.emplace_back(in_current_run_ > 0 ? current_run_ : open_);
  known.submitted.end = known.elapsed.end = never;
  return runs;
}

void step_counter::add(const slice_index& part) {
  const slice& rows = part.rows;
  std::erase_if(ended_runs_,
                [&](const step_extent& one) { return one.elapsed.end < rows.span.start; });
  std::vector<std::pair<const thread_rows*, std::size_t>> next_calls;
  for (const u32 t : run_.threads_of(run_.process_of(loop_.thread))) {
    const auto calls = rows.threads[t].calls_in(rows.span);
    if (!calls.empty()) next_calls.emplace_back(&rows.threads[t], calls.first);
  }
  const auto follow_work_until = [&](nanos moment) {
    for (auto& [thread, next] : next_calls) {
      for (; next < thread->calls.size() && thread->calls[next].start < moment; ++next) {
        rows_ += 1 + thread->ops_of(next).size();
        if (!loop_.includes(thread->number)) continue;
        for (const op_row& op : thread->ops_of(next)) work_ends_ = std::max(work_ends_, op.end());
      }
    }
  };
  for (const nanos start : is_over_ ? std::vector<nanos>() : starts_.in(rows)) {
    follow_work_until(start);
    begin_step(start);
    if (is_over_) break;
  }
  if (!is_over_) follow_work_until(rows.span.end);
  for (const step_extent& one : steady())
    times_.gpu_busy +=
        part.busy(run_.process_of(loop_.thread)).overlap(one.elapsed.clipped(rows.span));
}

void step_counter::begin_step(nanos start) {
  if (begun_ == 0) work_ends_ = loop_.backlog_ends;
  const nanos over = std::max({start, work_ends_, open_.elapsed.start});
  const u64 rows = std::exchange(rows_, 0);
  if (begun_ > 0) {
    open_.submitted.end = start;
    open_.elapsed.end = over;
    if (open_.number % (loop_.count / most_groups + 1) == 0) times_.groups.push_back({open_});
    step_group& group = times_.groups.back();
    ++group.steps;
    group.total += open_.elapsed.length();
    group.longest = std::max(group.longest, open_.elapsed.length());
    const auto [first, end] = to_measure_.front();
    const bool ends_early = open_.number >= first && outlasts_its_window(open_);
    if (open_.number >= first && !ends_early) {
      add_steady(open_);
      times_.rows += rows;
    }
    if (ends_early || open_.number + 1 >= end) {
      end_run();
      to_measure_.pop_front();
    }
  }
  open_ = {begun_++, {start, start}, {over, over}};
  is_over_ = to_measure_.empty();
}

// The host's lines are not known for the time that its work then still takes.
bool step_counter::outlasts_its_window(const step_extent& step) const {
  return run_.recorded.run.is_light &&
         !run_.windows_of(run_.process_of(loop_.thread)).covers(step.elapsed);
}

void step_counter::end_run() {
  const u64 steps = std::exchange(in_current_run_, 0);
  if (steps > 0) ended_runs_.push_back(current_run_);
  if (steps > times_.unbroken)
    std::tie(times_.steady, times_.unbroken) = std::pair(current_run_, steps);
}

void step_counter::add_steady(const step_extent& step) {
  if (in_current_run_++ == 0) current_run_ = step;
  current_run_.submitted.end = step.submitted.end;
  current_run_.elapsed.end = step.elapsed.end;
  ++times_.measured;
  times_.total += step.elapsed.length();
  durations_.add(step.elapsed.length());
  std::vector<step_extent>& slowest = times_.slowest;
  const auto length = [](const step_extent& one) { return one.elapsed.length(); };
  if (slowest.size() == slow_steps_named && length(step) <= length(slowest.back())) return;
  slowest.insert(std::ranges::upper_bound(slowest, length(step), std::greater{}, length), step);
  slowest.resize(std::min(slowest.size(), slow_steps_named));
}

step_times step_counter::finish() && {
  end_run();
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
