#pragma once

#include <condition_variable>
#include <future>
#include <mutex>

#include "collect/sampling/host_sample.hpp"
#include "collect/spool_folder.hpp"

namespace kerntime {

struct sampled_process {
  spool::process_header header;
  std::vector<u64> statuses;  // their offsets in the spool
};

// Notes where the threads that submit GPU work are, between their CUDA calls. It looks from
// kerntime's own process, so the program gains no thread, signal or descriptor.
class host_sampler {
 public:
  explicit host_sampler(const spool_folder& spool) : spool_(spool) {}
  host_sampler(const host_sampler&) = delete;
  host_sampler& operator=(const host_sampler&) = delete;
  ~host_sampler();

  // Says which processes to watch from now on, and gives the samples since the last call.
  std::vector<host_sample> exchange(std::vector<sampled_process> watched);

 private:
  void run();

  const spool_folder& spool_;
  std::mutex lock_;
  std::condition_variable changed_;
  std::optional<std::vector<sampled_process>> newly_watched_;
  std::vector<host_sample> taken_;
  bool is_stopped_ = false;
  std::future<void> work_;  // last, so that it has ended before the rest goes
};

}  // namespace kerntime
