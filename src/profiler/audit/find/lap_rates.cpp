#include "audit/find/lap_rates.hpp"

#include "audit/find/corroboration.hpp"

namespace kerntime {
namespace {

constexpr std::size_t fewest_laps = 3, most_laps_as_rates = 1000;
constexpr double least_change_in_digits = 100;  // steps of the last, so that it is no constant

// Whether one amount of work, over each reading, rounds to the number in that place of its line.
bool is_rate(const std::vector<std::vector<printed_number>>& rows, std::size_t place,
             const std::vector<lap>& laps) {
  double least_work = 0, most_work = HUGE_VAL, change = 0;
  for (std::size_t i = 0; i < laps.size(); ++i) {
    if (place >= rows[i].size() || laps[i].reading <= 0ns) return false;
    const printed_number& number = rows[i][place];
    const double reading = as_double(laps[i].reading);
    const double slack = slack_of(number, laps[i].reading);
    least_work = std::max(least_work, (number.value - slack) * reading);
    most_work = std::min(most_work, (number.value + slack) * reading);
    change = std::max(change, std::abs(number.value - rows[0][place].value) / slack);
  }
  return least_work <= most_work && change >= least_change_in_digits;
}

// Empty unless each lap is followed by a line of its own.
std::vector<std::size_t> lines_after(std::span<const output_line> lines,
                                     const std::vector<lap>& laps) {
  std::vector<std::size_t> after;
  for (const lap& one : laps) {
    const std::size_t next = first_from(lines, one.known_at());
    if (next == lines.size() || (!after.empty() && next <= after.back())) return {};
    after.push_back(next);
  }
  return after;
}

}  // namespace

void find_rates_of_laps(const process_clues& clues, discovery& found) {
  for (found_timer& timer : found.timers) {
    if (!timer.is_inferred() || timer.laps.size() < fewest_laps ||
        timer.laps.size() > most_laps_as_rates)
      continue;
    const std::vector<std::size_t> after = lines_after(clues.lines, timer.laps);
    if (after.empty()) continue;
    std::vector<std::vector<printed_number>> rows;
    rows.reserve(after.size());
    for (const std::size_t line : after)
      rows.push_back(find_numbers(clues.lines[line].characters, true));
    std::size_t place = 0;
    while (place < rows[0].size() && !is_rate(rows, place, timer.laps)) ++place;
    if (place == rows[0].size()) continue;
    timer.in_doubt = false;
    for (const std::size_t line : after) {
      timer.row_of_lap.push_back(static_cast<u32>(timer.rows.size()));
      timer.rows.push_back({clues.lines[line].characters, statistic::single, 1});
      found.matched_lines[line].clear();
    }
  }
}

}  // namespace kerntime
