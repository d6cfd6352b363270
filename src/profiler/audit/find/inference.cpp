#include "audit/find/inference.hpp"

#include <map>

#include "audit/find/script_lines.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_sites = 5000;

struct read_site {
  site_id id;
  std::vector<nanos> times;
  std::set<stack_id> stacks;  // several if the site's line holds several reads
  stack_id last_stack = 0;
  bool take_turns = true;
};

// Works outwards from the deepest functions. Two reads in one function are a timer; a read with no
// partner there may be a wrapper's, and find one in the caller.
class pairing {
 public:
  pairing(const site_tree& sites, std::span<const output_line> lines,
          const std::set<site_id>& taken)
      : sites_(sites), lines_(lines) {
    for (const site_id read : taken) {
      const site_id inner = sites.nearest_users(read);
      for (const site_id frame : {inner, sites.user_caller(inner)}) {
        if (!variable_subtracted_by(sites.code(frame)).empty())
          with_own_timers_.insert(sites_.call_of(frame));
      }
    }
  }

  std::vector<inferred_pair> run(const std::vector<read_site>& all) {
    std::map<u32, std::vector<unpaired>, std::greater<>> by_depth;
    for (const read_site& site : all) {
      if (site.stacks.size() == 2 && site.take_turns && site.times.size() % 2 == 0 &&
          !has_partner(site, all) && !checks_a_deadline(sites_.code(site.id))) {
        // Both on one line, as a macro puts them; or a loop unrolled twice, which a print gives
        // away.
        found_.push_back({site.id, site.id, printed_between(site.times[0], site.times[1])});
      } else {
        by_depth[sites_.depth(site.id)].push_back({&site, site.id});
      }
    }
    for (auto& [depth, level] : by_depth) {
      std::map<function_call, std::vector<unpaired>> by_call;
      for (const unpaired& read : level) by_call[sites_.call_of(read.frame)].push_back(read);
      for (auto& [key, group] : by_call) {
        const site_id call = key.first;
        std::ranges::sort(group, {}, [](const unpaired& read) { return read.site->times[0]; });
        pair_within(group);
        if (call == 0 || with_own_timers_.contains(key)) continue;
        for (const unpaired& read : group) by_depth[depth - 1].push_back({read.site, call});
      }
    }
    return std::move(found_);
  }

 private:
  struct unpaired {
    const read_site* site;
    site_id frame;  // the frame of its stack that is being looked at
  };

  bool is_named_a_start(const unpaired& read) const {
    return sites_.purpose(read.site->id, read.frame) == read_purpose::start;
  }

  // Where the compiler has made two copies of a function, its start and its stop still take turns.
  bool has_partner(const read_site& site, const std::vector<read_site>& all) const {
    return std::ranges::any_of(all, [&](const read_site& other) {
      if (other.stacks.size() != 2 || other.times.size() != site.times.size()) return false;
      const auto [first, second] = std::minmax(site.times, other.times);
      return first[0] < second[0] && second[0] < first[1] && first[1] < second[1] &&
             sites_.fork_of(site.id, other.id).first != 0;
    });
  }

  bool printed_between(nanos from, nanos to) const {
    return first_from(lines_, from) != first_from(lines_, to);
  }

  bool could_pair(const unpaired& first, const unpaired& second) const {
    const read_site &start = *first.site, &stop = *second.site;
    const std::string &opens = sites_.code(first.frame), &closes = sites_.code(second.frame);
    if (checks_a_deadline(opens) || checks_a_deadline(closes) ||
        stops_and_starts_again(opens, closes) ||
        (is_named_a_start(first) && is_named_a_start(second)))
      return false;
    // A start and its stop take turns. One start and many stops is a timeout or a spin.
    const std::size_t laps = stop.times.size();
    if (start.times.size() != laps && start.times.size() != laps + 1) return false;
    for (std::size_t i = 0; i < laps; ++i) {
      if (start.times[i] > stop.times[i] ||
          (i + 1 < start.times.size() && start.times[i + 1] < stop.times[i]))
        return false;
    }
    return sites_.are_users_timer(start.id, stop.id);
  }

  // Takes the reads that it settles out of the group.
  void pair_within(std::vector<unpaired>& group) {
    if (group.size() < 2) return;
    const auto count = [](const unpaired& read) { return read.site->times.size(); };
    // A clock that is started again, as after a warm-up, loses its first read.
    for (auto read = group.begin(); group.end() - read > 2; ++read) {
      const auto first = variables_set_by(sites_.code(read->frame));
      const auto next = std::ranges::find(read + 1, group.end() - 1, count(*read), count);
      if (!first.empty() && next != group.end() - 1 &&
          first == variables_set_by(sites_.code(next->frame)))
        read = group.erase(read);
    }
    pair_by_names(group);
    if (group.size() < 2) return;
    // Reads mostly pair off in order. But a loop's may lie between, and those were made more often.
    std::vector<const unpaired*> all;
    std::map<std::size_t, std::vector<const unpaired*>> by_count;
    for (const unpaired& read : group) by_count[count(read)].push_back(all.emplace_back(&read));
    std::vector<inferred_pair> in_order, alike;
    pair_in_turn(all, in_order);
    for (const auto& [made, reads] : by_count) pair_in_turn(reads, alike);
    std::ranges::copy(alike.size() > in_order.size() ? alike : in_order,
                      std::back_inserter(found_));
    group.clear();
  }

  void pair_in_turn(const std::vector<const unpaired*>& reads,
                    std::vector<inferred_pair>& pairs) const {
    const auto time = [&](std::size_t i) { return reads[i]->site->times[0]; };
    // Among more than two, a print after each stop and before each start tells timers from gaps.
    bool clear = reads.size() % 2 == 0;
    for (std::size_t i = 1; i + 1 < reads.size(); ++i)
      clear &= printed_between(time(i), time(i + 1)) == (i % 2 == 1);
    for (std::size_t i = 0; i + 1 < reads.size(); i += 2) {
      const bool others_between = std::any_of(reads[i] + 1, reads[i + 1], [&](auto& read) {
        return !checks_a_deadline(sites_.code(read.frame));
      });
      const bool in_doubt = !clear || others_between ||
                            subtracts_another_variable(sites_.code(reads[i]->frame),
                                                       sites_.code(reads[i + 1]->frame));
      if (could_pair(*reads[i], *reads[i + 1]))
        pairs.push_back({reads[i]->site->id, reads[i + 1]->site->id, in_doubt});
    }
  }

  // Wrappers named like start and stop, or constructors and destructors, nest as brackets do.
  void pair_by_names(std::vector<unpaired>& group) {
    std::vector<unpaired> left;
    std::vector<unpaired> open;
    for (const unpaired& read : group) {
      const unpaired& other = &read == group.data() ? group[1] : group[0];
      const read_purpose purpose =
          sites_.purpose(read.site->id, sites_.fork_of(read.site->id, other.site->id).first);
      if (purpose == read_purpose::stop && !open.empty()) {
        if (could_pair(open.back(), read))
          found_.push_back({open.back().site->id, read.site->id, false});
        open.pop_back();
      } else {
        (purpose == read_purpose::start ? open : left).push_back(read);
      }
    }
    if (left.size() + open.size() == group.size()) return;
    group = left.empty() && open.size() == 1 ? open : left;
  }

  const site_tree& sites_;
  std::span<const output_line> lines_;
  std::set<function_call> with_own_timers_;  // and so no wrappers
  std::vector<inferred_pair> found_;
};

}  // namespace

std::vector<inferred_pair> infer_pairs(const read_sequence& sequence, const site_tree& sites,
                                       std::span<const output_line> lines,
                                       const std::set<site_id>& taken) {
  std::map<site_id, read_site> by_site;
  for (const read_row* read : sequence.reads) {
    read_site& site = by_site[sites.site_of(read->stack)];
    site.times.push_back(read->start);
    site.stacks.insert(read->stack);
    site.take_turns &= std::exchange(site.last_stack, read->stack) != read->stack;
  }
  std::vector<read_site> usable;
  for (auto& [id, site] : by_site) {
    if (taken.contains(id) || usable.size() == most_sites || !sites.could_be_timer(id)) continue;
    site.id = id;
    usable.push_back(std::move(site));
  }
  return pairing(sites, lines, taken).run(usable);
}

}  // namespace kerntime
