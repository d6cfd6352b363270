#pragma once

#include <map>

#include "recording/file_format.hpp"
#include "recording/slice.hpp"

namespace kerntime {

struct indexed_block {
  u64 offset = 0;
  u32 checksum = 0;
  u32 rows = 0;
  interval extent;     // from its rows' first start to their last end
  nanos middle{};      // the start of its middle row
  u32 first_call = 0;  // of the thread's calls, those that its rows are, or were submitted by
  u32 last_call = 0;
  bool is_draft = false;
};

// Where in a file the rows are that come in slices.
class block_index {
 public:
  // In the file's order.
  std::span<const indexed_block> of(file_format::table which, std::size_t owner) const;
  u64 call_count(std::size_t thread) const;

  template <class Row>
  void add(file_format::table which, u32 owner, indexed_block block, const std::vector<Row>& rows) {
    if (rows.empty()) return;
    block.rows = static_cast<u32>(rows.size());
    block.middle = rows[rows.size() / 2].start;
    block.extent = {never, 0ns};
    block.first_call = no_call;
    for (const Row& row : rows) {
      block.extent = block.extent.hull(extent_of(row));
      if constexpr (std::is_same_v<Row, op_row>) {
        block.first_call = std::min(block.first_call, row.call);
        block.last_call = std::max(block.last_call, row.call);
      }
    }
    if constexpr (std::is_same_v<Row, call_row>) {
      block.first_call = static_cast<u32>(call_count(owner));
      block.last_call = block.first_call + block.rows - 1;
    }
    blocks_[{which, owner}].push_back(block);
  }

  void drop_drafts(file_format::table which, std::size_t owner);

  // Moments inside `when` that part it into stretches of about so many rows.
  std::vector<nanos> cuts(interval when, u64 rows_each) const;

 private:
  std::map<std::pair<file_format::table, std::size_t>, std::vector<indexed_block>> blocks_;
};

}  // namespace kerntime
