#include "audit/find/timestamps.hpp"

namespace kerntime {
namespace {

// Timestamps that count from the start of the run lead their lines, and share their start.
void set_aside_relative_timestamps(matched_output& found, const std::vector<series>& candidates) {
  const auto origin = [&](const match& m) {
    return candidates[m.candidate].laps[m.how.begin].when.start;
  };
  const auto could_be = [&](const match& m) {
    return m.number.leading && m.how.of == statistic::single &&
           !candidates[m.candidate].clock.events;
  };
  std::map<nanos, std::set<nanos>> stops;
  for (const match& m : found.matches) {
    if (could_be(m)) stops[origin(m)].insert(candidates[m.candidate].laps[m.how.begin].when.end);
  }
  std::erase_if(found.matches, [&](const match& m) {
    if (!could_be(m) ||
        (stops[origin(m)].size() < 2 && !(m.number.bracketed && m.number.unit_ns == 0)))
      return false;
    found.timestamp_sites.insert({candidates[m.candidate].start, candidates[m.candidate].stop});
    return true;
  });
}

bool shows_value(std::string_view line, const read_row& read, const clock_kind& clock) {
  if (clock.counts_from_1970() && time_of_day_seconds(line) == read.value / 1s % 60) return true;
  return std::ranges::any_of(find_numbers(line), [&](const printed_number& number) {
    return std::ranges::any_of(std::array{1e9, 1e6, 1e3, 1.0}, [&](double unit) {
      const double value = as_double(read.value) / unit;
      return !clock.counts_cpu_time() && number.value > 1000 * number.step &&
             std::abs(value - number.value) <= number.step + value * 1e-15;
    });
  });
}

// Other timestamps show the value of the read just before their line.
void find_absolute_timestamps(matched_output& found, const site_tree& sites,
                              std::span<const output_line> lines, const read_sequence& sequence) {
  constexpr nanos longest_delay = 20ms;
  std::map<site_id, int> tries;
  for (std::size_t i = 0; i < sequence.reads.size(); ++i) {
    const read_row& read = *sequence.reads[i];
    const site_id site = sites.site_of(read.stack);
    const std::size_t next = first_from(lines, read.start);
    if (next == lines.size() || lines[next].start - read.start > longest_delay || ++tries[site] > 4)
      continue;
    if (i + 1 < sequence.reads.size() && sequence.reads[i + 1]->start < lines[next].start) continue;
    if (shows_value(lines[next].characters, read, sequence.clock))
      found.timestamp_sites.insert(site);
  }
}

}  // namespace

void set_aside_timestamps(matched_output& found, const process_clues& clues,
                          const std::vector<series>& candidates,
                          const std::vector<read_sequence>& sequences) {
  set_aside_relative_timestamps(found, candidates);
  for (const read_sequence& sequence : sequences) {
    if (!clues.info().interpreter)
      find_absolute_timestamps(found, clues.sites, clues.lines, sequence);
  }
  for (const match& m : found.matches) {
    found.timestamp_sites.erase(candidates[m.candidate].start);
    found.timestamp_sites.erase(candidates[m.candidate].stop);
  }
}

}  // namespace kerntime
