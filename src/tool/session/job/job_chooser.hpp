#pragma once

#include <functional>

#include "session/job/job.hpp"

namespace kerntime {

// Sorts recordings into their jobs, since a reused folder may hold an earlier job's too.
class job_chooser {
 public:
  void add(const std::string& file, const summary& run);
  void add_unreadable(std::string why) { unreadable_.push_back(std::move(why)); }
  bool empty() const { return jobs_.empty(); }

  // The job that started last, naming the files that are not part of it. There must be one. If some
  // files turn out to be an earlier job's only now, the rest are read again.
  job_summary finish(const std::function<summary(const std::string&)>& read_again) &&;

 private:
  struct rank_file {
    std::string name;
    std::string host;
    interval when;  // by its host's clock
  };
  struct candidate {
    job_builder ranks;
    std::vector<rank_file> files;
    u64 started = 0;
  };

  static std::size_t sort_out_earlier(std::vector<rank_file>& files);

  std::map<std::pair<std::string, u32>, candidate> jobs_;  // by the launcher's id, and size
  std::vector<std::string> strays_, unreadable_;
};

}  // namespace kerntime
