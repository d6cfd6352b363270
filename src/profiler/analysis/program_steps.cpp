#include "analysis/program_steps.hpp"

#include "analysis/advice/prediction.hpp"
#include "analysis/steps/loop_choice.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_threads_followed = 64;

std::vector<line_cost> by_line(const user_lines& lines, const std::vector<line_cost>& by_path) {
  std::vector<line_cost> sums(lines.all().size());
  for (path_id path = 0; path < by_path.size(); ++path) sums[lines.line(path)] += by_path[path];
  return sums;
}

std::vector<line_summary> costliest_first(const user_lines& lines,
                                          const std::vector<line_cost>& by_path) {
  const std::vector<line_cost> sums = by_line(lines, by_path);
  std::vector<line_summary> rows;
  for (line_id line = 0; line < sums.size(); ++line) {
    if (sums[line].host + sums[line].gpu_work > 0ns)
      rows.push_back({sums[line], lines.all()[line]});
  }
  if (rows.size() == 1 && rows[0].place.where == source_location{}) return {};
  std::ranges::stable_sort(rows, std::greater{},
                           [](const line_summary& row) { return row.host + row.gpu_work; });
  return rows;
}

}  // namespace

interval loop_summary::whole() const {
  if (!found.mark || measured == 0) return found.starts;
  const nanos last_start = std::max(found.starts.end, steady.elapsed.end);
  return {found.starts.start, std::max(last_start, std::min(last_start + median, exit_start))};
}

step_analysis::step_analysis(const run_index& run, const user_lines& lines,
                             const std::vector<thread_repeats>& threads)
    : run_(run), lines_(lines), loops_(choose_loops(run, lines, threads)) {
  for (const loop& found : loops_)
    followed_.push_back(
        {{run, lines, found}, {run, lines, found.thread, found.helpers}, {run, found}});
  if (loops_.empty()) return;
  const loop& main = loops_[0];
  threads_.push_back({{run, lines, main.thread, main.helpers}, all_time});
  for (u32 t = 0; t < threads.size() && threads_.size() < most_threads_followed; ++t) {
    if (!main.includes(t) && threads[t].calls_with_lines > 0)
      threads_.push_back(
          {{run, lines, t, {}}, {run.threads[t].first_call, run.threads[t].last_call.end}});
  }
}

std::vector<slice_visitor> step_analysis::visitors() {
  if (loops_.empty()) return {};
  return {[this](const slice_index& part) {
            for (followed_loop& one : followed_) {
              one.steps.add(part);
              for (const step_extent& steady : one.steps.steady()) {
                one.lines.add(part, steady);
                one.launches.add(part.rows, steady);
              }
            }
          },
          [this](const slice_index& part) {
            for (auto& [table, when] : threads_) table.add(part, {0, when, when});
          }};
}

slow_step step_analysis::explain(const loop_summary& of, const line_costs& usual,
                                 const step_extent& step) const {
  line_table table(run_, lines_, of.found.thread, of.found.helpers);
  // From the step before, so that the first gap has a call on each side.
  const interval when{step.submitted.start - of.median, step.elapsed.end + 1ns};
  nanos recorder{};
  run_.slices.each(when, [&](const slice& rows) {
    table.add(slice_index(run_, rows, {}), step);
    for (const span_row& span :
         starting_in(rows.threads[of.found.thread].spans, step.submitted.clipped(rows.span)))
      recorder += span.type == span_type::recorder ? span.duration : 0ns;
  });
  if (2 * recorder > step.elapsed.length() - of.median) return {step, {}, {}, {}, recorder};
  const std::vector<line_cost> own = by_line(lines_, std::move(table).finish().by_path);
  const std::vector<line_cost> all = by_line(lines_, usual.by_path);
  slow_step found{step, {}};
  // More work for the GPU also shows as more waiting on some other line.
  for (const auto part : {&line_cost::gpu_work, &line_cost::host}) {
    nanos most{}, sum{};
    for (line_id line = 0; line < own.size(); ++line) {
      const nanos more = own[line].*part - per(all[line].*part - own[line].*part, of.measured - 1);
      sum += more;
      if (more <= most) continue;
      most = more;
      found.place = lines_.all()[line];
      const auto calls = [](const line_cost& c) { return c.launches + c.copies + c.waits; };
      found.is_unusual =
          calls(own[line]) > 0 && 2 * (calls(all[line]) - calls(own[line])) < of.measured - 1;
    }
    if (part == &line_cost::host) found.more_host = most;
    if (part == &line_cost::gpu_work && 2 * sum > step.elapsed.length() - of.median) {
      found.more_gpu_work = most;
      break;
    }
  }
  return found;
}

loop_summary step_analysis::summarise(const loop& found, step_times times,
                                      const line_costs& costs) const {
  loop_summary made{std::move(times),
                    found,
                    run_.recorded.threads[found.thread].info.tid,
                    lines_.at(found.first),
                    lines_.at(found.last),
                    run_.string(found.range),
                    costliest_first(lines_, costs.by_path),
                    {},
                    {}};
  const process_row& process = run_.info_of(found.thread);
  made.in_script = process.interpreter;
  made.exit_start = process.exit_start;
  const interval reach{found.starts.start - 2 * made.mean(), found.starts.end + 3 * made.mean()};
  made.may_be_longer =
      found.mark && (!run_.is_whole(run_.process_of(found.thread), reach.clipped(process.life())) ||
                     (process.ended != ending::exited && reach.end + 1s > process.end));
  nanos work{};
  for (const line_cost& cost : costs.by_path) work += cost.gpu_work;
  made.run_at_once = made.mean() > 4 * made.upper_quartile && ratio(work, made.total) > 1.5;
  if (made.run_at_once) {
    made.slow_count = 0;
    return made;
  }
  for (const step_extent& step : made.slowest)
    made.slow_steps.push_back(explain(made, costs, step));
  return made;
}

void step_analysis::add_whole_run(step_findings& findings) {
  std::vector<line_cost> by_path(lines_.path_count());
  std::map<string_id, std::map<std::pair<line_id, std::string>, nanos>> origins;
  findings.threads_in_lines = threads_.size();
  for (followed_thread& thread : threads_) {
    const bool is_main = &thread == &threads_.front();
    line_costs costs = std::move(thread.lines).finish();
    for (path_id path = 0; path < by_path.size(); ++path) {
      // The GPU is idle only once, however many threads are at work.
      if (!is_main) costs.by_path[path].gpu_idle = 0ns;
      by_path[path] += costs.by_path[path];
    }
    for (const auto& [place, time] : costs.by_kernel_and_stack) {
      const auto [kernel, stack] = place;
      origins[kernel][{lines_.line(lines_.path_of(stack)), lines_.library_call(stack)}] += time;
    }
  }
  findings.lines = costliest_first(lines_, by_path);
  for (const auto& [kernel, places] : origins) {
    const auto& [line, call] =
        std::ranges::max_element(places, {}, [](auto& one) { return one.second; })->first;
    if (line != 0) findings.kernel_origins[kernel] = {lines_.all()[line], call};
  }
}

std::vector<std::pair<loop_summary, line_costs>> step_analysis::summarise_loops() {
  std::vector<std::pair<loop_summary, line_costs>> all;
  for (std::size_t i = 0; i < loops_.size(); ++i) {
    line_costs costs = std::move(followed_[i].lines).finish();
    loop_summary made = summarise(loops_[i], std::move(followed_[i].steps).finish(), costs);
    if (made.measured == 0) continue;
    nanos next_loop = never;
    for (const loop& other : loops_) {
      if (other.thread == loops_[i].thread && other.starts.start > loops_[i].starts.end)
        next_loop = std::min(next_loop, other.starts.start);
    }
    made.quiet = followed_[i].launches.steps_between_windows(made, next_loop);
    if (made.quiet) {
      made.found.count += static_cast<u64>(std::llround(made.quiet->count));
      made.found.starts.end = std::max(made.found.starts.end, made.quiet->end - made.median);
      made.may_be_longer = run_.info_of(made.found.thread).ended != ending::exited;
    }
    all.emplace_back(std::move(made), std::move(costs));
  }
  // They were ranked by their traced steps alone.
  if (run_.recorded.run.is_light) {
    std::ranges::stable_sort(all, std::greater{}, [](const auto& one) {
      return scaled(one.first.median, static_cast<double>(one.first.found.count));
    });
  }
  return all;
}

step_findings step_analysis::finish(const run_tables& tables,
                                    std::span<const timer_stops> timers) && {
  step_findings findings;
  add_whole_run(findings);
  nanos in_loops{};
  for (auto& [made, costs] : summarise_loops()) {
    for (advice& given : predict(run_, lines_, costs, tables.kernels, timers, made)) {
      // A warm-up loop has the main one's faults.
      if (std::ranges::count(findings.suggestions, given.kind, &advice::kind) > 0) continue;
      if (!findings.loops.empty() && given.kind == "dominant-kernel") continue;
      // A capture needs a warm-up that is launched one by one.
      if (!findings.loops.empty() && given.kind == "launch-bound" &&
          run_.has_role(call_role::graph_launch))
        continue;
      given.loop = findings.loops.size();
      given.at_stake = time_at_stake(tables, given.kind);
      findings.suggestions.push_back(std::move(given));
    }
    if (made.found.mark) in_loops += made.whole().length();
    findings.loops.push_back(std::move(made));
  }
  // A lesser loop's advice must be worth as much to the whole.
  std::erase_if(findings.suggestions, [&](const advice& given) {
    return given.loop > 0 &&
           ratio(given.with_earlier.value_or(*given.gain).in_all, in_loops) < least_gain;
  });
  if (run_.recorded.run.is_light) in_loops += tables.time.host[category::not_recorded];
  if (auto given = advice_on_start_up(tables, in_loops))
    findings.suggestions.push_back(std::move(*given));
  return findings;
}

}  // namespace kerntime
