// Often only one rank prints a timer. Its label says what the timer is meant to measure, so where
// that rank has a finding, its verdict stands for the ranks that print nothing.

#include "session/job/shared_timers.hpp"

#include "audit/find/printed_numbers.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace kerntime {
namespace {

std::string place_key(const timer& t) {
  if (t.in_script) return text("{} {}", t.clock, line_shape(t.printed));
  const auto key = [](const source_location& where) {
    return where.line != 0 ? text("{}:{}", where.file, where.line)
                           : text("{}+{}", file_name(where.module), where.offset);
  };
  return text("{} {} {}", t.clock, key(t.start), key(t.stop));
}

}  // namespace

void shared_timers::add(u32 rank, const std::vector<timer>& timers) {
  std::multimap<nanos, const timer*> in_order;
  for (const timer& t : timers) in_order.emplace(t.first_start, &t);
  std::map<std::string, int> earlier_uses;
  for (const auto& [start, t] : in_order) {
    const std::string place = place_key(*t);
    shared& known = by_place_[text("{} {}", place, earlier_uses[place]++)];
    const auto merit = [](const timer& one, u32 its_rank) {
      return std::tuple(one.judged, !one.printed.empty(), one.is_wrong(), ~its_rank);
    };
    if (known.ranks.empty() || merit(*t, rank) > merit(known.example, known.example_rank)) {
      known.example = *t;
      known.example.laps = {};
      known.example_rank = rank;
    }
    known.ranks.push_back(rank);
    for (const finding& found : t->findings) {
      shared_finding& same = known.findings[found.kind];
      const bool printed = !t->printed.empty();
      if (same.ranks.empty() ||
          std::tuple(printed, found.level == severity::wrong, ~rank) >
              std::tuple(same.printed, same.said.level == severity::wrong, ~same.said_on))
        std::tie(same.said, same.printed, same.said_on) = std::tie(found, printed, rank);
      same.ranks.push_back(rank);
    }
  }
}

std::vector<timer> shared_timers::finish() const {
  std::vector<timer> timers;
  for (const auto& [place, known] : by_place_) {
    timer& t = timers.emplace_back(known.example);
    t.ranks = known.ranks;
    std::ranges::sort(t.ranks, {}, [&, first = known.example_rank](u32 rank) {
      return std::pair(rank != first, rank);
    });
    t.findings.clear();
    for (const auto& [kind, same] : known.findings) {
      finding& found = t.findings.emplace_back(same.said);
      if (same.said_on != known.example_rank)
        found.message = text("On rank {}: {}", same.said_on, found.message);
      if (same.ranks.size() < known.ranks.size())
        found.message += text(" Found on {}.", ranks_text(same.ranks));
    }
    std::ranges::stable_sort(t.findings, {}, &finding::level);
  }
  std::ranges::stable_sort(timers, {},
                           [](const timer& t) { return std::pair(!t.is_wrong(), t.first_start); });
  return timers;
}

}  // namespace kerntime
