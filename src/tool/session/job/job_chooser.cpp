#include "session/job/job_chooser.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

// A pause in which no rank runs separates two jobs. Hosts' clocks need not agree.
constexpr nanos pause_on_one_host = 500ms;
constexpr nanos pause_across_hosts = 60s;

// "none" is torchrun's default.
bool names_one_job(std::string_view id) { return !starts_with_any(id, {".", "none."}); }

// From rows in order of start: when the ranks after the last such pause began.
nanos start_of_last_job(const std::vector<interval>& runs, nanos pause) {
  nanos began = runs[0].start, busy_until = runs[0].end;
  for (const interval run : runs) {
    if (run.start - busy_until > pause) began = run.start;
    busy_until = std::max(busy_until, run.end);
  }
  return began;
}

}  // namespace

void job_chooser::add(const std::string& file, const summary& run) {
  if (!is_rank_of_several(run))
    return strays_.push_back(text("'{}' is not a rank of a job.", file));
  candidate& job = jobs_[{run.place->job, run.place->ranks}];
  job.ranks.add(file, run);
  const nanos start(std::min(run.run.started_unix_ns, u64{1} << 62));
  job.files.push_back({file, run.place->host, {start, start + run.run.wall}});
  job.started = std::max(job.started, run.run.started_unix_ns);
}

// Moves the files of earlier jobs to the front, and gives their number.
std::size_t job_chooser::sort_out_earlier(std::vector<rank_file>& files) {
  std::ranges::stable_sort(files, {}, [](const rank_file& file) { return file.when.start; });
  std::vector<interval> all;
  std::map<std::string, std::vector<interval>> by_host;
  for (const rank_file& file : files) {
    all.push_back(file.when);
    by_host[file.host].push_back(file.when);
  }
  const nanos anywhere = start_of_last_job(all, pause_across_hosts);
  std::map<std::string, nanos> began;
  for (const auto& [host, runs] : by_host)
    began[host] = std::max(anywhere, start_of_last_job(runs, pause_on_one_host));
  const auto rest = std::stable_partition(files.begin(), files.end(), [&](const rank_file& file) {
    return file.when.start < began[file.host];
  });
  return static_cast<std::size_t>(rest - files.begin());
}

job_summary job_chooser::finish(const std::function<summary(const std::string&)>& read_again) && {
  auto latest = jobs_.extract(
      std::ranges::max_element(jobs_, {}, [](auto& job) { return job.second.started; }));
  auto& [ranks, files, started] = latest.mapped();
  const std::size_t stale = names_one_job(latest.key().first) ? 0 : sort_out_earlier(files);
  if (stale > 0) {
    ranks = {};
    for (const rank_file& file : std::span(files).subspan(stale))
      ranks.add(file.name, read_again(file.name));
  }
  files.resize(stale);
  job_summary job = std::move(ranks).finish();
  jobs_.insert(std::move(latest));
  for (const auto& [id, earlier] : jobs_) {
    for (const rank_file& file : earlier.files)
      job.left_out.push_back(text("'{}' is from an earlier job.", file.name));
  }
  job.left_out.insert(job.left_out.end(), strays_.begin(), strays_.end());
  job.unreadable = std::move(unreadable_);
  return job;
}

}  // namespace kerntime
