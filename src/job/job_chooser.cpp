#include "job/job_chooser.hpp"

#include "base/format.hpp"

namespace kerntime {

void job_chooser::add(const std::string& file, const summary& run) {
  if (!is_rank_of_several(run))
    return strays_.push_back(text("'{}' is not a rank of a job.", file));
  candidate& job = jobs_[{run.place->job, run.place->ranks}];
  job.ranks.add(file, run);
  job.files.push_back(file);
  job.started = std::max(job.started, run.run.started_unix_ns);
}

job_summary job_chooser::finish() && {
  const auto latest =
      std::ranges::max_element(jobs_, {}, [](auto& job) { return job.second.started; });
  job_summary job = std::move(latest->second.ranks).finish();
  jobs_.erase(latest);
  for (const auto& [id, earlier] : jobs_) {
    for (const std::string& file : earlier.files)
      job.left_out.push_back(text("'{}' is from an earlier job.", file));
  }
  job.left_out.insert(job.left_out.end(), strays_.begin(), strays_.end());
  job.unreadable = std::move(unreadable_);
  return job;
}

}  // namespace kerntime
