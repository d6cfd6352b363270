#include "session/summary.hpp"

#include "audit/audit.hpp"

namespace kerntime {

namespace {

std::vector<timer_stops> stops_of(const std::vector<timer>& timers) {
  std::vector<timer_stops> all;
  for (const timer& t : timers) {
    if (t.stop.line == 0 || t.clock == "cuda-events") continue;
    all.push_back({t.stop, {}});
    for (const timer_lap& lap : t.laps) all.back().times.push_back(lap.measured.end);
    std::ranges::sort(all.back().times);
  }
  return all;
}

}  // namespace

summary summarise(const slice_cursor& slices, bool each_thread, bool with_pictures) {
  // The first pass learns the run's timers, its loops and what tracing cost. The second measures.
  enclosed_calls calls;
  const user_lines lines(slices.stored().recorded());
  repeat_counter repeated(lines);
  const run_index run(slices, {[&](auto& facts, auto& rows) { calls.add(facts, rows); },
                               [&](auto& facts, auto& rows) { repeated.add(facts, rows); }});
  step_analysis steps(run, lines, std::exchange(repeated.threads, {}));
  timer_audit audit(run, std::exchange(calls, {}));
  tabulator tables(run, each_thread);
  std::vector<slice_visitor> visitors = tables.visitors();
  visitors.insert(visitors.begin(), [&](const slice_index& part) { audit.add(part); });
  std::ranges::move(steps.visitors(), std::back_inserter(visitors));
  each_slice(run, "measuring", visitors);

  const recording& recorded = run.recorded;
  summary result;
  for (const argument_row& argument : recorded.arguments)
    result.command.push_back(run.string(argument.word));
  result.run = recorded.run;
  result.costs = run.costs;
  for (const process_record& process : recorded.processes) {
    result.used_cuda |= process.info.cuda == cuda_state::traced;
    result.driver_version = std::max(result.driver_version, process.info.driver_version);
    result.cupti_version = std::max(result.cupti_version, process.info.cupti_version);
  }
  for (const job_row& job : recorded.job)
    result.place = {job.rank, job.ranks, run.string(job.host), run.string(job.job)};
  result.cuda_threads = static_cast<std::size_t>(
      std::ranges::count_if(run.threads, [](auto& t) { return t.calls > 0; }));
  result.launches_graphs = run.has_role(call_role::graph_launch);
  result.notices = find_notices(run);
  result.complete = std::ranges::none_of(result.notices, &notice::makes_incomplete);
  audit_result audited = std::move(audit).finish();
  // A stretch has only events, and not what was printed of them or what came before.
  if (!recorded.run.is_stretch) result.timers = std::move(audited.timers);
  result.unpaired_reads = std::move(audited.unpaired_reads);
  static_cast<run_tables&>(result) = std::move(tables).finish();
  static_cast<step_findings&>(result) = std::move(steps).finish(result, stops_of(result.timers));
  for (const loop_summary& one : result.loops) {
    if (one.quiet) allow_for(one.quiet->unexplained, result.kernels);
  }
  if (with_pictures) result.pictures = picture_run(run, result, result.timers, result.loops);
  return result;
}

}  // namespace kerntime
