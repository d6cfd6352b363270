#include "audit/measure/sweep.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_sweep_rows = 1000;
constexpr double least_sweep_range = 1.25;

}  // namespace

std::vector<sweep_row> sweep_of(const timer_case& timed) {
  const found_timer& found = *timed.found;
  // Only another number in the line can say which case it is.
  if (found.rows.size() < 2 || found.rows.size() > most_sweep_rows ||
      find_numbers(found.rows[0].line, true).size() < 2)
    return {};
  std::vector<sweep_row> rows(found.rows.size());
  for (const lap_figures& one : timed.laps) {
    if (one.number >= found.row_of_lap.size() || !found.shown[one.number]) continue;
    sweep_row& row = rows[found.row_of_lap[one.number]];
    ++row.count;
    row.reading += one.reading;
    row.gpu_work += one.gpu_time;
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const printed_row& printed = found.rows[i];
    const u64 laps = printed.of == statistic::sum ? 1 : std::max<u64>(rows[i].count, 1);
    rows[i] = {plain_line(printed.line), rows[i].count,
               per(rows[i].reading, laps * printed.repeats),
               per(rows[i].gpu_work, laps * printed.repeats)};
  }
  std::erase_if(rows, [](const sweep_row& row) { return row.count == 0; });
  if (rows.empty()) return {};
  // A library may try many kernels in a loop's first step.
  const auto usual =
      std::span(rows).subspan(rows.size() > 3 && rows[0].gpu_work > rows[1].gpu_work ? 1 : 0);
  const auto [least, most] = std::ranges::minmax_element(usual, {}, &sweep_row::gpu_work);
  if (as_double(most->gpu_work) <= least_sweep_range * as_double(least->gpu_work)) return {};
  return rows;
}

}  // namespace kerntime
