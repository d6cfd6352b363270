#include "analysis/line_table.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_gaps = 100'000, most_kernel_places = 100'000;
constexpr double least_share_sampled = 0.2;

}  // namespace

line_cost& line_cost::operator+=(const line_cost& other) {
  launches += other.launches;
  copies += other.copies;
  allocations += other.allocations;
  waits += other.waits;
  host += other.host;
  unplaced += other.unplaced;
  gpu_work += other.gpu_work;
  gpu_idle += other.gpu_idle;
  return *this;
}

nanos gap_account::sampled() const {
  nanos sum{};
  for (const auto& [path, weight] : samples) sum += weight;
  return sum;
}

bool gap_account::is_sampled() const {
  return sampled() > 0ns && ratio(sampled(), cost.host) >= least_share_sampled &&
         per(cost.host, std::max<u64>(count, 1)) >= 50us;
}

nanos longest_dispatch(const process_row& process) { return process.interpreter ? 500us : 30us; }

line_table::line_table(const run_index& run, const user_lines& lines, u32 thread,
                       std::vector<u32> helpers)
    : run_(run), lines_(lines), thread_(thread), helpers_(std::move(helpers)) {
  costs_.by_path.resize(lines.path_count());
}

void line_table::add(const slice_index& rows, const step_extent& part) {
  rows_ = &rows;
  const interval span = rows.rows.span;
  part_ = {0, part.submitted.clipped(span), part.elapsed.clipped(span)};
  const thread_rows& thread = rows.rows.threads[thread_];
  const interval both = part.submitted.hull(part.elapsed).clipped(span);
  if (both.empty()) return;
  const u32 process = run_.process_of(thread_);
  is_whole_ = run_.is_whole(process, part_.elapsed);
  // From the last call with a line before them, so that the first gap has its place.
  auto calls = thread.calls_in(both);
  const auto path_at = [&](std::size_t i) {
    return lines_.path_of(run_.kind(thread.calls[i]).stack);
  };
  gap_start_ = std::max(gap_start_, both.start);
  helped_until_ = both.start;
  if (calls.first > 0 && path_at(calls.first - 1) != 0) {
    const call_row& open = thread.calls[calls.first - 1];
    if (last_path_ == 0 && open.end() > both.start) last_path_ = path_at(calls.first - 1);
    add_time(costs_.by_path[path_at(calls.first - 1)], open.when());
    gap_start_ = std::max(gap_start_, open.end());
  }
  for (const std::size_t i : calls) {
    const call_row& call = thread.calls[i];
    const path_id path = path_at(i);
    if (path == 0) {
      add_call(costs_.by_path[0], thread, i);
      continue;
    }
    add_gap(call.start);
    close_gap(path);
    add_call(costs_.by_path[path], thread, i);
    add_time(costs_.by_path[path], call.when());
    gap_start_ = call.end();
  }
  add_gap(both.end);
}

void line_table::add_time(line_cost& to, interval when) const {
  when = when.clipped(part_.elapsed);
  if (when.empty()) return;
  const u32 process = run_.process_of(thread_);
  if (is_whole_) {
    to.host += when.length();
    to.gpu_idle += when.length() - rows_->busy(process).overlap(when);
    return;
  }
  const interval_set& windows = run_.windows_of(process);
  for (const interval window : windows.touching(when)) {
    const interval seen = when.clipped(window);
    to.host += seen.length();
    nanos from = seen.start;
    const auto idle_until = [&](nanos moment) {
      const interval known{from, moment};
      to.gpu_idle += known.length() - rows_->busy(process).overlap(known);
    };
    for (const interval unknown : run_.processes[process].gpu_unknown.touching(seen)) {
      idle_until(unknown.start);
      from = unknown.end;
    }
    idle_until(seen.end);
  }
}

void line_table::add_call(line_cost& to, const thread_rows& thread, std::size_t index) {
  const call_row& call = thread.calls[index];
  if (!part_.submitted.contains(call.start)) return;
  const call_role role = run_.role(call);
  to.allocations += role == call_role::allocate ? 1 : 0;
  to.waits += is_wait(role) && !is_query(role) ? 1 : 0;
  for (const op_row& op : thread.ops_of(index)) {
    const op_kind& kind = run_.kind(op);
    ++(kind.type == op_type::kernel ? to.launches : to.copies);
    to.gpu_work += op.duration;
    if (kind.type != op_type::kernel || run_.kind(call).stack == 0) continue;
    const std::pair place(kind.name, run_.kind(call).stack);
    if (last_kernel_.first != place) {
      auto& known = costs_.by_kernel_and_stack;
      if (known.size() == most_kernel_places && !known.contains(place)) continue;
      last_kernel_ = {place, &known[place]};
    }
    *last_kernel_.second += op.duration;
  }
}

void line_table::add_gap(nanos until) {
  const interval gap{gap_start_, until};
  gap_start_ = std::max(gap_start_, until);
  add_time(open_.cost, gap);
  const slice& rows = rows_->rows;
  for (const sample_row& sample :
       starting_in(rows.threads[thread_].samples, gap.clipped(part_.elapsed)))
    open_.samples[lines_.path_of(sample.stack)] += sample.weight;
  for (const u32 t : helpers_) {
    for (const std::size_t i : rows.threads[t].calls_in({helped_until_, until}))
      add_call(open_.cost, rows.threads[t], i);
  }
  helped_until_ = until;
}

void line_table::close_gap(path_id next) {
  gap_place place{std::exchange(last_path_, next), next};
  if (last_gap_ == nullptr || place != last_place_) {
    if (costs_.gaps.size() >= most_gaps && !costs_.gaps.contains(place)) place = {};
    last_gap_ = &costs_.gaps[last_place_ = place];
  }
  ++last_gap_->count;
  last_gap_->cost += std::exchange(open_.cost, {});
  if (open_.samples.empty()) return;
  for (const auto& [path, weight] : std::exchange(open_.samples, {}))
    last_gap_->samples[path] += weight;
}

// Without samples, a short gap is the making of the next call. A long one could be anywhere.
void line_table::share_out(gap_place place, const gap_account& gap) {
  const auto [before, after] = place;
  line_cost rest = gap.cost;
  const bool is_helped = rest.launches + rest.copies > 0;
  path_id owner = is_helped || after == 0 ? before : after;
  if (gap.is_sampled()) {
    const nanos sampled = gap.sampled();
    owner = std::ranges::max_element(gap.samples, {}, [](auto& one) { return one.second; })->first;
    for (const auto& [path, weight] : gap.samples) {
      line_cost share;
      share.host = std::min(scaled(gap.cost.host, ratio(weight, sampled)), rest.host);
      share.gpu_idle = std::min(scaled(gap.cost.gpu_idle, ratio(weight, sampled)), rest.gpu_idle);
      rest.host -= share.host;
      rest.gpu_idle -= share.gpu_idle;
      if (path == 0) share.unplaced = share.host;
      costs_.by_path[path != 0 ? path : before] += share;
    }
  } else if (!is_helped && per(rest.host, gap.count) > longest_dispatch(run_.info_of(thread_))) {
    owner = after == 0 ? 0 : before;
    rest.unplaced = rest.host;
  }
  costs_.by_path[owner == 0 && after != 0 ? before : owner] += rest;
}

line_costs line_table::finish() && {
  close_gap(0);
  for (const auto& [place, gap] : costs_.gaps) share_out(place, gap);
  return std::move(costs_);
}

}  // namespace kerntime
