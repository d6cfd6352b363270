#pragma once

#include "base/progress.hpp"
#include "collect/collected_process.hpp"
#include "collect/sampling/host_sampler.hpp"
#include "collect/spool_reader.hpp"

namespace kerntime {

// Drains the spool into a journal, while the program runs and once more when it has ended.
class collector {
 public:
  collector(spool_folder& spool, journal& out);

  // Takes all that the spool has now. It calls `write_chunk` after each bounded part of that.
  void collect(const run_state& run, const std::function<void()>& write_chunk,
               const progress_report& told = {});

  // What a process printed, by its number in the journal. It lasts until the next collect().
  std::vector<output_line> lines_until(std::size_t process, nanos moment) const {
    return processes_[process].second->lines_until(moment);
  }
  const device_numbers& devices() const { return shared_.devices; }

 private:
  void let_helpers_leave();
  void follow_samples(bool goes_on);
  void write(const run_state& run, bool has_backlog);

  spool_folder& spool_;
  collection shared_;
  spool_reader reader_;
  // In the journal's order, each with the spool's number for it.
  std::vector<std::pair<u32, std::unique_ptr<collected_process>>> processes_;
  std::map<u32, collected_process*> by_number_;
  u32 threads_written_ = 0;
  nanos whole_until_{};
  host_sampler sampler_{spool_};
};

}  // namespace kerntime
