#include "session/summary.hpp"

#include "audit/audit.hpp"

namespace kerntime {

summary summarise(const recording& recorded, bool each_thread, bool with_pictures) {
  const run_index run(recorded);
  const std::vector<host_timeline> timelines = timelines_of(run);
  summary result;
  for (const argument_row& argument : recorded.arguments)
    result.command.push_back(run.string(argument.word));
  result.run = recorded.run;
  for (const process_record& process : recorded.processes) {
    result.used_cuda |= process.info.cuda == cuda_state::traced;
    result.driver_version = std::max(result.driver_version, process.info.driver_version);
    result.cupti_version = std::max(result.cupti_version, process.info.cupti_version);
  }
  for (const job_row& job : recorded.job)
    result.place = {job.rank, job.ranks, run.string(job.host), run.string(job.job)};
  result.cuda_threads = static_cast<std::size_t>(
      std::ranges::count_if(recorded.threads, [](auto& t) { return !t.calls.empty(); }));
  result.notices = find_notices(run);
  result.complete = std::ranges::none_of(result.notices, &notice::makes_incomplete);
  result.timers = audit_timers(run, timelines);
  static_cast<run_tables&>(result) = tabulate(run, timelines);
  if (each_thread) result.threads = account_by_thread(run, timelines);
  result.suggestions = find_advice(run, result);
  if (with_pictures) result.pictures = picture_run(run, timelines, result.timers);
  return result;
}

}  // namespace kerntime
