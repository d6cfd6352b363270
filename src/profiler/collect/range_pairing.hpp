#pragma once

#include "collect/collected_thread.hpp"
#include "recording/spool/entries.hpp"

namespace kerntime {

// Makes NVTX ranges of the marks at their ends.
class range_pairing {
 public:
  explicit range_pairing(collected_threads& threads) : threads_(threads) {}

  void add(u32 tid, const spool::mark& mark);
  // Drafts up to `most` of the ranges that are open, as if they closed at `end`.
  void draft_open(nanos end, std::size_t most) const;

 private:
  struct open_range {
    u32 tid;
    spool::mark mark;
  };

  static range_row closed(const open_range& range, nanos end) {
    return within_bounds(range_row{{range.mark.start, end - range.mark.start}, range.mark.name});
  }

  collected_threads& threads_;
  std::map<std::pair<u32, u64>, std::vector<open_range>> pushed_;  // by thread and domain
  // By id. A range may end on another thread, whose marks may be read first.
  std::map<u64, open_range> started_;
  std::map<u64, spool::mark> ended_;
  u32 window_ = 0;  // the latest
};

}  // namespace kerntime
