#include "audit/find/printed_rates.hpp"

#include "base/format.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_rates = 32;
constexpr std::size_t most_lines_after_stop = 4;

// The timer whose reading is on that line, or else the one that has just stopped.
found_timer* owner_of_line(const process_clues& clues, std::vector<found_timer>& timers,
                           std::size_t line) {
  found_timer* latest = nullptr;
  nanos stopped{};
  for (found_timer& timer : timers) {
    for (const printed_row& row : timer.rows) {
      if (row.line.data() == clues.lines[line].characters.data()) return &timer;
    }
    for (const lap& one : timer.laps) {
      if (one.known_at() <= clues.lines[line].start && one.known_at() > stopped)
        std::tie(latest, stopped) = std::pair(&timer, one.known_at());
    }
  }
  return line < first_from(clues.lines, stopped) + most_lines_after_stop ? latest : nullptr;
}

}  // namespace

void find_rates_past_peak(const process_clues& clues, discovery& found) {
  double peak = 0;
  for (const device_row& device : clues.run.recorded.processes[clues.process].devices)
    peak = std::max(peak, static_cast<double>(device.memory_bytes_per_second));
  std::size_t rates = 0;
  for (std::size_t i = 0; peak > 0 && i < clues.lines.size() && rates < most_rates; ++i) {
    if (!contains(clues.lines[i].characters, "B/s")) continue;
    for (const printed_number& number : find_numbers(clues.lines[i].characters, true)) {
      const double rate = number.value * number.unit_bytes_per_second;
      if (rate <= peak) continue;
      ++rates;
      found_timer* timer = owner_of_line(clues, found.timers, i);
      if (timer == nullptr || rate <= timer->printed_rate) continue;
      std::tie(timer->printed_rate, timer->peak_rate) = std::pair(rate, peak);
      const auto [kept, is_new] = found.matched_lines.try_emplace(i);
      if (is_new || !kept->second.empty()) kept->second += text("{:.6f} GB/s ", rate / 1e9);
    }
  }
}

}  // namespace kerntime
