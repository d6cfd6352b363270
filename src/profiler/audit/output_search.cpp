#include "audit/output_search.hpp"

namespace kerntime {

kept_output search_output(const process_clues& clues, const std::function<bool()>& should_stop) {
  const discovery found = discover_timers(clues, should_stop);
  kept_output kept{{}, {}, {found.lines_skipped, found.search_unfinished}, {}};
  for (const found_timer& one : found.timers) {
    const auto [start, stop] = clues.sites.timer_frames(one.start, one.stop);
    kept.timers.emplace_back(clues.sites.location(start), clues.sites.location(stop));
  }

  std::vector<bool> follows_read(clues.lines.size() + 1);
  std::set<site_id> timestamps = found.timestamp_sites;
  for (const u32 t : clues.run.threads_of(clues.process)) {
    for (const read_row& read : clues.run.recorded.threads[t].reads) {
      follows_read[first_from(clues.lines, read.start)] = true;
      if (timestamps.erase(clues.sites.site_of(read.stack)) > 0)
        kept.timestamps.push_back({read.stack});
    }
  }
  for (std::size_t i = 0; i < clues.lines.size(); ++i) {
    const output_line& line = clues.lines[i];
    const auto matched = found.matched_lines.find(i);
    if (matched != found.matched_lines.end()) {
      kept.lines.emplace_back(line.start,
                              matched->second.empty() ? line.characters : matched->second);
    } else if (follows_read[i]) {
      kept.lines.emplace_back(line.start, "");
    }
  }
  return kept;
}

}  // namespace kerntime
