#include "audit/find/subtractions.hpp"

#include "audit/find/script_lines.hpp"

namespace kerntime {
namespace {

using reads_by_site = std::map<site_id, std::vector<const read_row*>>;

// The user's frames from a read outwards: its own line, and the calls of up to two wrappers.
std::vector<site_id> frames_that_may_use(site_id read, const site_tree& sites) {
  constexpr std::size_t most_frames = 3;
  std::vector<site_id> frames;
  for (site_id at = sites.nearest_users(read); at != 0 && frames.size() < most_frames;
       at = sites.user_caller(at))
    frames.push_back(at);
  return frames;
}

// By frame: the one place at which it reads the clock, or 0 if there are several.
std::map<site_id, site_id> reads_by_frame(const reads_by_site& made, const site_tree& sites) {
  std::map<site_id, site_id> reads;
  for (const auto& [read, times] : made) {
    if (!sites.could_be_timer(read)) continue;
    for (const site_id frame : frames_that_may_use(read, sites)) {
      if (!reads.try_emplace(frame, read).second) reads[frame] = 0;
    }
  }
  return reads;
}

// Nothing, unless each stop has a start of its own.
std::optional<subtraction> pair_with_latest(const read_sequence& sequence,
                                            const reads_by_site& made,
                                            std::span<const site_id> setters, site_id stop) {
  subtraction found{{}, {sequence.clock, 0, stop, 1, sequence.cut_sites.contains(stop), {}}};
  const read_row* last_stop = nullptr;
  for (const read_row* stopped : made.at(stop)) {
    std::pair<const read_row*, site_id> latest{last_stop, 0};
    for (const site_id setter : setters) {
      const auto later = std::ranges::lower_bound(made.at(setter), stopped);
      if (later != made.at(setter).begin()) latest = std::max(latest, {later[-1], setter});
    }
    const auto [started, start] = latest;
    if (start == 0 || stopped->value < started->value) return {};
    if (found.starts.empty()) found.paired.start = start;
    found.starts.insert(start);
    found.paired.laps.push_back(lap_between(sequence.thread, *started, *stopped));
    last_stop = stopped;
  }
  return found;
}

}  // namespace

std::vector<subtraction> find_subtractions(const read_sequence& sequence, const site_tree& sites) {
  reads_by_site made;
  for (const read_row* read : sequence.reads) made[sites.site_of(read->stack)].push_back(read);
  const std::map<site_id, site_id> reads = reads_by_frame(made, sites);
  const auto variable_of = [&](site_id frame, std::string_view name) {
    return std::tuple(sites.caller(frame), sites.function(frame), name);
  };
  std::map<std::tuple<site_id, string_id, std::string_view>, std::vector<site_id>> setters;
  for (const auto& [frame, read] : reads) {
    if (read != 0) setters[variable_of(frame, variable_set_by(sites.code(frame)))].push_back(read);
  }

  std::vector<subtraction> found;
  for (const auto& [frame, stop] : reads) {
    if (stop == 0 || checks_a_deadline(sites.code(frame))) continue;
    const std::string_view name = variable_subtracted_by(sites.code(frame));
    const auto set_by = setters.find(variable_of(frame, name));
    if (name.empty() || set_by == setters.end()) continue;
    if (auto one = pair_with_latest(sequence, made, set_by->second, stop))
      found.push_back(std::move(*one));
  }
  return found;
}

}  // namespace kerntime
