#pragma once

#include "job/job.hpp"

namespace kerntime {

// Sorts recordings into their jobs, since a reused folder may hold an earlier job's too.
class job_chooser {
 public:
  void add(const std::string& file, const summary& run);
  void add_unreadable(std::string why) { unreadable_.push_back(std::move(why)); }
  bool empty() const { return jobs_.empty(); }

  // The job that started last, naming the files that are not part of it. There must be one.
  job_summary finish() &&;

 private:
  struct candidate {
    job_builder ranks;
    std::vector<std::string> files;
    u64 started = 0;
  };

  std::map<std::pair<std::string, u32>, candidate> jobs_;  // by the launcher's id, and size
  std::vector<std::string> strays_, unreadable_;
};

}  // namespace kerntime
