#include "audit/measure/sweep.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_sweep_rows = 1000;
constexpr double least_range_of_gpu_work = 1.25, least_range_of_host_time = 2;

// Whether a whole number in the lines rises or falls with each reading, and by more than a count.
bool readings_follow_a_size(std::span<const sweep_row> rows) {
  std::vector<std::vector<printed_number>> lines;
  for (const sweep_row& row : rows) lines.push_back(find_numbers(row.printed, true));
  const bool rise = rows.back().reading > rows[0].reading;
  const auto follows = [&](std::size_t place) {
    for (std::size_t i = 1; i < rows.size(); ++i) {
      if (place >= lines[i].size()) return false;
      const printed_number &before = lines[i - 1][place], &size = lines[i][place];
      if (size.step < 1 || size.is_labelled() || size.value == before.value ||
          (size.value > before.value) != rise || (rows[i].reading > rows[i - 1].reading) != rise)
        return false;
    }
    return std::abs(lines.back()[place].value - lines[0][place].value) >=
           static_cast<double>(rows.size());
  };
  for (std::size_t place = 0; place < lines[0].size(); ++place) {
    if (follows(place)) return true;
  }
  return false;
}

bool varies(std::span<const sweep_row> rows, nanos sweep_row::*time, double least_range) {
  // A library may try many kernels in a loop's first step.
  const auto usual = rows.subspan(rows.size() > 3 && rows[0].*time > rows[1].*time ? 1 : 0);
  const auto [least, most] = std::ranges::minmax_element(usual, {}, time);
  return as_double((*most).*time) > least_range * as_double((*least).*time);
}

bool are_different_cases(std::span<const sweep_row> rows, const found_timer& found) {
  const auto on_host = std::ranges::count(rows, 0ns, &sweep_row::gpu_work);
  if (on_host == std::ssize(rows)) {
    const bool is_running_total = found.laps[0].when.start == found.laps.back().when.start;
    return !is_running_total && varies(rows, &sweep_row::reading, least_range_of_host_time) &&
           readings_follow_a_size(rows);
  }
  if (on_host > 1 && 4 * on_host >= std::ssize(rows)) return true;  // the host against the GPU
  // Only another number in the line can say which case it is.
  return varies(rows, &sweep_row::gpu_work, least_range_of_gpu_work) &&
         find_numbers(found.rows[0].line, true).size() > 1;
}

}  // namespace

std::vector<sweep_row> sweep_of(const timer_case& timed) {
  const found_timer& found = *timed.found;
  if (found.rows.size() < 2 || found.rows.size() > most_sweep_rows) return {};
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
    const u64 divisor = laps * (timed.is_divided_as_printed() ? printed.repeats : 1);
    rows[i] = {plain_line(printed.line), rows[i].count, per(rows[i].reading, divisor),
               per(rows[i].gpu_work, divisor)};
  }
  std::erase_if(rows, [](const sweep_row& row) { return row.count == 0; });
  if (rows.empty()) return {};
  return are_different_cases(rows, found) ? rows : std::vector<sweep_row>();
}

}  // namespace kerntime
