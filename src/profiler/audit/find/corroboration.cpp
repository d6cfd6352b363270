#include "audit/find/corroboration.hpp"

namespace kerntime {
namespace {

constexpr std::size_t lines_to_search = 12;
constexpr std::size_t most_other_readings = 4;
// The most that the share of a number covered by its last digit may be, times the comparisons made
// so far. So a number needs more digits the more others came before it.
constexpr double most_chance = 0.5;

struct figure {
  double value;
  nanos shortest;  // of the readings that it rests on
};

std::vector<figure> figures_from(const process_clues& clues, const lap& last,
                                 const std::vector<nanos>& other_readings) {
  const double seconds = as_double(last.reading) / 1e9;
  std::vector<figure> figures;
  for (const double scale : {1.0, 1e3, 1e6}) figures.push_back({seconds * scale, last.reading});
  double bytes = 0;
  for (const enclosed_calls::batch& batch : clues.calls.within(last.thread, last.when))
    bytes += static_cast<double>(batch.bytes);
  for (const double unit : {1e6, 1e9, 0x1p20, 0x1p30}) {
    if (bytes > 0) figures.push_back({bytes / unit / seconds, last.reading});
  }
  for (const nanos other :
       std::span(other_readings).first(std::min(other_readings.size(), most_other_readings))) {
    const nanos shortest = other > 0ns ? std::min(other, last.reading) : last.reading;
    figures.push_back({ratio(other, last.reading), shortest});
    figures.push_back({ratio(last.reading, other), shortest});
  }
  return figures;
}

}  // namespace

double slack_of(const printed_number& number, nanos reading) {
  return number.step / 2 + number.value * (1e-6 + epoch_error_ns / as_double(reading));
}

std::optional<printed_figure> corroborating_figure(const process_clues& clues, const lap& last,
                                                   const std::vector<nanos>& other_readings) {
  if (last.reading <= 0ns) return {};
  const std::vector<figure> figures = figures_from(clues, last, other_readings);
  const std::span<const output_line> lines = clues.lines;
  const std::size_t first = first_from(lines, last.when.end);
  double comparisons = 0;
  for (std::size_t i = first; i < std::min(lines.size(), first + lines_to_search); ++i) {
    for (const printed_number& number : find_numbers(lines[i].characters, true)) {
      // The search for readings has weighed each stated time, and knows which lines are data.
      if (number.step >= 1 || number.unit_ns > 0) continue;
      comparisons += static_cast<double>(figures.size());
      if (number.nonzero_step * comparisons > most_chance * number.value) continue;
      if (std::ranges::any_of(figures, [&](const figure& one) {
            return std::abs(one.value - number.value) <= slack_of(number, one.shortest);
          }))
        return printed_figure{i, number.digits};
    }
  }
  return {};
}

}  // namespace kerntime
