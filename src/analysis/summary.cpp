#include "analysis/summary.hpp"

#include "audit/audit.hpp"

namespace kerntime {
namespace {

tally sum_of(const auto& rows) {
  tally sum;
  for (const tally& row : rows) sum.add(row.total, row.count);
  return sum;
}

}  // namespace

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
  result.time = account_for_time(run, timelines);
  if (each_thread) result.threads = account_by_thread(run, timelines);
  result.devices = summarise_devices(run);
  result.kernels = summarise_kernels(run, timelines);
  result.copies = summarise_copies(run);
  result.migrations = summarise_migrations(run);
  result.calls = summarise_calls(run);
  result.ranges = summarise_ranges(run);
  result.all_kernels = sum_of(result.kernels);
  result.all_copies = sum_of(result.copies);
  result.suggestions = find_advice(run, result);
  if (with_pictures) result.pictures = picture_run(run, timelines, result.timers);
  return result;
}

}  // namespace kerntime
