#include "collect/range_pairing.hpp"

namespace kerntime {

void range_pairing::add(u32 tid, const spool::mark& mark) {
  using spool::mark_type;
  const auto close = [&](const open_range& range, const spool::mark& end) {
    if (range.mark.window == end.window)
      threads_[range.tid].settled.ranges.push_back(closed(range, end.start));
  };
  // The ends of what a light recording's earlier windows left open were not seen.
  if (mark.window > window_) {
    window_ = mark.window;
    const auto is_stale = [&](const spool::mark& one) { return one.window + 1 < window_; };
    for (auto& [key, open] : pushed_)
      std::erase_if(open, [&](const open_range& one) { return is_stale(one.mark); });
    std::erase_if(started_, [&](const auto& one) { return is_stale(one.second.mark); });
    std::erase_if(ended_, [&](const auto& one) { return is_stale(one.second); });
  }
  if (mark.type == mark_type::range_push) {
    pushed_[{tid, mark.key}].push_back({tid, mark});
  } else if (mark.type == mark_type::range_pop) {
    std::vector<open_range>& open = pushed_[{tid, mark.key}];
    if (open.empty()) return;
    close(open.back(), mark);
    open.pop_back();
  } else if (mark.type == mark_type::range_start) {
    const auto end = ended_.extract(mark.key);
    end ? close({tid, mark}, end.mapped()) : void(started_[mark.key] = {tid, mark});
  } else if (mark.type == mark_type::range_end) {
    const auto start = started_.extract(mark.key);
    start ? close(start.mapped(), mark) : void(ended_[mark.key] = mark);
  }
}

void range_pairing::draft_open(nanos end, std::size_t most) const {
  const auto draft = [&](const open_range& range) {
    if (most == 0) return false;
    if (range.mark.window != window_) return true;
    threads_[range.tid].drafts.ranges.push_back(closed(range, end));
    return --most > 0;
  };
  for (const auto& [key, open] : pushed_) {
    for (const open_range& range : open) {
      if (!draft(range)) return;
    }
  }
  for (const auto& [id, range] : started_) {
    if (!draft(range)) return;
  }
}

}  // namespace kerntime
