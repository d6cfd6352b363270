#include "recording/block_index.hpp"

namespace kerntime {

std::span<const indexed_block> block_index::of(file_format::table which, std::size_t owner) const {
  const auto found = blocks_.find({which, owner});
  return found != blocks_.end() ? found->second : std::span<const indexed_block>();
}

u64 block_index::call_count(std::size_t thread) const {
  const auto calls = of(file_format::table::calls, thread);
  return calls.empty() ? 0 : u64{calls.back().last_call} + 1;
}

void block_index::drop_drafts(file_format::table which, std::size_t owner) {
  const auto found = blocks_.find({which, owner});
  while (found != blocks_.end() && !found->second.empty() && found->second.back().is_draft)
    found->second.pop_back();
}

std::vector<nanos> block_index::cuts(interval when, u64 rows_each) const {
  std::vector<std::pair<nanos, u32>> weights;
  for (const auto& [key, blocks] : blocks_) {
    for (const indexed_block& block : blocks) {
      if (when.start < block.middle && block.middle < when.end)
        weights.emplace_back(block.middle, block.rows);
    }
  }
  std::ranges::sort(weights);
  std::vector<nanos> found;
  u64 rows = 0;
  for (const auto& [moment, more] : weights) {
    if (rows >= rows_each && (found.empty() || found.back() < moment)) {
      found.push_back(moment);
      rows = 0;
    }
    rows += more;
  }
  return found;
}

}  // namespace kerntime
