#include "session/output_keeper.hpp"

namespace kerntime {
namespace {

using file_format::table;

// By then, work that has ended is in the journal.
constexpr nanos wait_for_gpu_records = 400ms;
// Earlier lines help to tell a timer's reading from a number that only agrees with one.
constexpr std::size_t earlier_lines_searched = 200;
constexpr int pause_per_search = 3;  // times as long as it took

bool could_have_timers(const recording& recorded) {
  return std::ranges::any_of(recorded.call_kinds, &call_kind::stop_event) ||
         std::ranges::any_of(recorded.threads,
                             [](auto& thread) { return thread.reads.size() > 1; });
}

}  // namespace

void output_keeper::followed_calls::follow(const stored_run& stored, nanos moment) {
  run.update();
  slice_cursor(stored, interval{std::exchange(until, moment), moment})
      .each("finding its timers", [&](const slice& rows) {
        order.advance(rows);
        calls.add(run, rows);
      });
}

void output_keeper::keep_source() {
  const recording& recorded = stored_.recorded();
  if (sources_ && (!recorded.op_kinds.empty() || could_have_timers(recorded)))
    sources_->keep_stacks(recorded);
}

void output_keeper::search_new_lines(const stop_check& should_stop) {
  const recording& recorded = stored_.recorded();
  const nanos until = recorded.run.wall - wait_for_gpu_records;
  keep_source();
  if (!live_) live_.emplace(recorded);
  if (until <= std::max(live_->until, 0ns)) return;
  live_->follow(stored_, until);
  const nanos began = read_clock(CLOCK_MONOTONIC);
  if (began < next_search_) return;

  const site_tree sites(recorded);
  for (std::size_t p = 0; p < recorded.processes.size(); ++p) {
    if (recorded.processes[p].info.end <= searched_until_) continue;
    const std::vector<output_line> all = source_.lines_until(p, until);
    const std::size_t first_new = first_from(all, searched_until_ + 1ns);
    if (first_new == all.size()) continue;
    const auto lines =
        std::span(all).subspan(first_new - std::min(first_new, earlier_lines_searched));
    const kept_output found = search_output(
        {live_->run, p, sites, live_->order.of(p).order(), live_->calls, lines}, should_stop);
    if (should_stop()) return;
    with_early_lines_.insert(p);
    keep(p, found, searched_until_);
  }
  searched_until_ = until;
  const nanos ended = read_clock(CLOCK_MONOTONIC);
  next_search_ = ended + pause_per_search * (ended - began);
}

void output_keeper::search_all(const stop_check& should_stop) {
  const recording& recorded = stored_.recorded();
  live_.reset();
  if (!could_have_timers(recorded) && with_early_lines_.empty()) return;
  followed_calls whole(recorded);
  whole.follow(stored_, all_time.end);
  const site_tree sites(recorded);
  for (std::size_t p = 0; p < recorded.processes.size(); ++p) {
    const std::vector<output_line> lines = source_.lines_until(p, recorded.run.wall);
    kept_output found = search_output(
        {whole.run, p, sites, whole.order.of(p).order(), whole.calls, lines}, should_stop);
    if (found.search.unfinished && should_stop() && with_early_lines_.contains(p)) {
      found.search.interrupted = true;
      found.lines.clear();
    }
    if (!lines.empty() || with_early_lines_.contains(p))
      out_.settled.row(table::searches, p, found.search);
    keep(p, found, all_time.start);
  }
}

void output_keeper::keep(std::size_t process, const kept_output& found, nanos after) {
  // Each line has a string of its own, which a later search can take back.
  std::vector<std::string>& strings = out_.shared.strings;
  std::vector<line_row> lines;
  for (const auto& [start, characters] : found.lines) {
    if (start <= after) continue;
    lines.push_back({start, characters.empty() ? 0 : static_cast<string_id>(strings.size())});
    if (!characters.empty()) strings.push_back(characters);
  }
  out_.settled.rows(table::lines, process, lines);
  out_.settled.rows(table::timestamps, process, found.timestamps);
  if (sources_) sources_->keep_timers(found.timers);
}

}  // namespace kerntime
