#pragma once

#include <functional>
#include <map>

#include "collect/spool_folder.hpp"

namespace kerntime {

bool read_spool(const spool_folder& spool, u64 offset, void* into, std::size_t bytes);

// Zeros where the file has none.
template <class Part>
Part part_at(const spool_folder& spool, u64 offset) {
  Part part{};
  return read_spool(spool, offset, &part, sizeof part) ? part : Part{};
}

// Follows the spool while processes write to it. Processes go by the spool's numbers for them.
class spool_reader {
 public:
  struct listener {
    std::function<void(u32 process, const spool::process_header&)> begin_process;
    // Whole entries, each log's in order. `tid` is their owner so far, and lasts as long as their
    // block.
    std::function<void(u32 process, u32& tid, std::string_view entries)> take_entries;
  };

  spool_reader(spool_folder& spool, listener told);

  // Reads a bounded amount, and says whether that was all that lay before the offset `end`.
  bool read_towards(u64 end);
  // Gives back the disk space of the blocks that are done with.
  void free_blocks();
  double share_read(u64 end) const { return static_cast<double>(next_) / static_cast<double>(end); }

  // As they are now.
  spool::process_header header_of(u32 process) const;
  std::vector<spool::thread_status> statuses_of(u32 process) const;
  const std::vector<u64>& status_offsets(u32 process) const {
    return processes_.at(process).statuses;
  }

 private:
  struct open_block {
    u32 process = 0;
    u32 bytes = 0;
    u32 read = 0;
    u32 tid = 0;
  };
  struct process_parts {
    u64 header = 0;
    std::vector<u64> statuses;
  };

  u64 take_part(u64 offset);
  void read_block(u64 offset, open_block& block);

  spool_folder& spool_;
  listener told_;
  u64 next_;
  std::vector<u64> unfilled_;  // pages of parts that were claimed but not yet described
  std::map<u32, process_parts> processes_;
  std::map<u64, open_block> open_blocks_;  // by offset
  std::map<u64, u32> done_blocks_;         // their sizes, by offset
  std::string entries_;
};

}  // namespace kerntime
