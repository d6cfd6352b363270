#include "audit/find/weak_matches.hpp"

#include <map>

namespace kerntime {
namespace {

// Other figures grow with the work as times do. Once one has agreed by chance, the next lies within
// a fifth or so of its lap, and agrees that much sooner than any number would.
constexpr double crowding = 50;
constexpr double share_of_parts = 0.005;  // of columns, for each way to deal a row's laps
constexpr std::size_t most_columns_of_a_series = 6;

// How a series' laps are dealt to a column. With no laps for a row, each cell follows its own.
// Otherwise the rows have equal shares, of which this column has one part.
struct dealing {
  bool as_statistics;
  std::size_t laps_for_row = 0;
  std::size_t parts = 1, part = 0;
};

// Times follow sizes more closely still.
bool could_be_size(const printed_number& number) {
  return number.step >= 1 && number.value < 100 * number.nonzero_step && !number.is_labelled();
}

column_match explain_as_dealt(const printed_column& column, explainer& source,
                              std::span<const output_line> lines, const dealing& dealt) {
  column_match found{{}, dealt.parts > 1 ? share_of_parts : 1};
  const std::size_t laps_for_cell = dealt.laps_for_row / dealt.parts;
  explanation before;
  std::set<double> values;
  for (const auto& [row, cell] : column.cells) {
    const std::size_t known = source.laps_known(lines[cell.line].start);
    const std::size_t begin =
        laps_for_cell > 0 ? row * dealt.laps_for_row + dealt.part * laps_for_cell : before.end;
    const std::size_t end = laps_for_cell > 0 ? begin + laps_for_cell : known;
    if (end <= begin || end > known || source.is_claimed(end - 1)) return {};
    const explanation how =
        source.explain_latest(cell.number, end, {begin, before}, dealt.as_statistics);
    // Some divisor fits any column that is in proportion to the times.
    const bool is_guess = how.repeats > 1 && !how.repeats_seen && !cell.number.said.averaged;
    if (how.weight == 0 || is_guess) return {};
    if (!how.is_like(before)) found.odds *= std::min(how.weight, 1.0);
    if ((values.empty() || !could_be_size(cell.number)) && values.insert(cell.number.value).second)
      found.odds /= std::min((values.size() > 1 ? crowding : 1) * how.chance, 1.0);
    found.matches.emplace_back(cell).how = before = how;
  }
  return found;
}

}  // namespace

column_match explain_column(const printed_column& column, explainer& source,
                            std::span<const output_line> lines) {
  column_match best;
  const auto try_dealing = [&](std::size_t for_row, std::size_t parts, std::size_t part) {
    for (const bool as_statistics : {false, true}) {
      column_match found =
          explain_as_dealt(column, source, lines, {as_statistics, for_row, parts, part});
      if (found.odds > best.odds) best = std::move(found);
    }
  };
  try_dealing(0, 1, 0);
  const std::size_t laps = source.laps_known(column.last_printed), for_row = laps / column.rows;
  if (laps == 0 || laps % column.rows != 0) return best;
  for (std::size_t parts = 1; parts <= most_columns_of_a_series; ++parts) {
    for (std::size_t part = 0; part < parts && for_row % parts == 0; ++part)
      try_dealing(for_row, parts, part);
  }
  return best;
}

void drop_repeated_times(std::vector<match>& matches, const std::vector<series>& candidates) {
  const auto stop_and_value = [&](const match& m) {
    return std::pair(candidates[m.candidate].laps[m.how.end - 1].when.end, m.number.value);
  };
  const auto is_suspect = [&](const match& m) {
    return !m.number.is_labelled() && candidates[m.candidate].plausibility < 1;
  };
  if (std::ranges::none_of(matches, is_suspect)) return;
  std::map<std::pair<nanos, double>, std::size_t> labelled;  // gives the candidate
  for (const match& m : matches) {
    if (m.number.is_labelled()) labelled[stop_and_value(m)] = m.candidate;
  }
  std::erase_if(matches, [&](const match& m) {
    const auto found = labelled.find(stop_and_value(m));
    return is_suspect(m) && found != labelled.end() && found->second != m.candidate;
  });
}

void move_to_whole_timers(std::vector<match>& matches, const std::vector<series>& candidates) {
  std::multimap<site_id, std::size_t> sure;  // by their stops
  for (std::size_t c = 0; c < candidates.size(); ++c) {
    if (candidates[c].plausibility == 1 && !candidates[c].clock.events)
      sure.emplace(candidates[c].stop, c);
  }
  const auto reads_of = [](const lap& one) {
    return std::tuple(one.thread, one.when.start, one.when.end);
  };
  for (match& m : matches) {
    const series& part = candidates[m.candidate];
    if (part.plausibility == 1) continue;
    const auto laps = std::span(part.laps).subspan(m.how.begin, m.how.end - m.how.begin);
    for (auto [at, end] = sure.equal_range(part.stop); at != end; ++at) {
      const std::vector<lap>& all = candidates[at->second].laps;
      const auto first = std::ranges::lower_bound(all, laps[0].known_at(), {}, &lap::known_at);
      if (all.end() - first < std::ssize(laps) || reads_of(*first) != reads_of(laps[0]) ||
          reads_of(first[std::ssize(laps) - 1]) != reads_of(laps.back()))
        continue;
      const std::size_t shift = static_cast<std::size_t>(first - all.begin()) - m.how.begin;
      m.how.begin += shift, m.how.end += shift, m.how.shown += shift;
      m.candidate = at->second;
      break;
    }
  }
}

double odds_of_several_loops(std::span<const match> alike, std::size_t numbers) {
  std::set<std::pair<std::size_t, std::size_t>> loops;
  double odds = alike[0].odds;
  for (const match& m : alike) {
    if (loops.emplace(m.candidate, m.how.end).second && loops.size() > 1)
      odds /= std::min(m.how.chance * static_cast<double>(numbers), 1.0);
  }
  return odds;
}

}  // namespace kerntime
