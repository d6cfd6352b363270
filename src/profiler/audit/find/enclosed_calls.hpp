#pragma once

#include <deque>
#include <set>

#include "model/run_facts.hpp"

namespace kerntime {

// Sums up each thread's calls between the moments at which a timer could start or stop: its clock
// reads and its events. So timers can be found without going through the run again.
class enclosed_calls {
 public:
  // How often each call, and each kernel, occurs, by name.
  using name_counts = std::vector<std::pair<string_id, u64>>;

  // Calls with no such moment among them.
  struct batch {
    nanos start{};  // of the first
    u64 ops_before = 0;
    const name_counts* counts = nullptr;
    u64 bytes = 0;
    u32 calls = 0;
    u32 ops = 0;
    u32 kernels = 0;
    string_id first_op = 0;
    u32 calls_after_wait = no_call;  // no_call if none of them is a wait
  };

  // Give it each slice in turn.
  void add(const run_facts& run, const slice& rows);

  std::span<const batch> within(u32 thread, interval when) const {
    return thread < batches_.size() ? starting_in(batches_[thread], when)
                                    : std::span<const batch>();
  }

 private:
  // A thread's last batch, which the next slice may add to.
  struct open_batch {
    name_counts counts;
    bool ends_in_event = false;
  };

  void begin_batch(u32 thread, nanos start);
  void extend_batch(const run_facts& run, const thread_rows& thread, std::size_t first,
                    std::size_t end);

  std::vector<std::vector<batch>> batches_;  // by thread
  std::deque<open_batch> open_;              // by thread
  std::set<name_counts> distinct_counts_;
  std::vector<u64> count_of_name_;  // all zero between batches
  u64 cuts_at_events_ = 0;
};

}  // namespace kerntime
