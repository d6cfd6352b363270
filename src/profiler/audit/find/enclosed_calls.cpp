#include "audit/find/enclosed_calls.hpp"

namespace kerntime {
namespace {

// Enough for every reading of events that is kept. The recorder itself bounds the clock reads.
constexpr u64 most_cuts_at_events = 1'200'000;

}  // namespace

void enclosed_calls::add(const run_facts& run, const slice& rows) {
  batches_.resize(rows.threads.size());
  open_.resize(rows.threads.size());
  count_of_name_.resize(run.recorded.strings.size());
  for (const thread_rows& thread : rows.threads) {
    const auto own = thread.calls_in(rows.span);
    if (own.empty()) continue;
    const std::vector<batch>& all = batches_[thread.number];
    auto reads =
        starting_in(run.recorded.threads[thread.number].reads,
                    {all.empty() ? rows.span.start : all.back().start + 1ns, rows.span.end});
    std::size_t first = own.first;
    bool& after_event = open_[thread.number].ends_in_event;
    for (const std::size_t i : own) {
      const call_role role = run.role(thread.calls[i]);
      const bool is_event = role == call_role::event_record || role == call_role::event_elapsed;
      bool cuts = (std::exchange(after_event, is_event) || is_event) &&
                  cuts_at_events_++ < most_cuts_at_events;
      for (; !reads.empty() && reads[0].start <= thread.calls[i].start; reads = reads.subspan(1))
        cuts = true;
      if (!cuts && !all.empty()) continue;
      if (i > first) extend_batch(run, thread, std::exchange(first, i), i);
      begin_batch(thread.number, thread.calls[i].start);
    }
    extend_batch(run, thread, first, own.last);
  }
}

void enclosed_calls::begin_batch(u32 thread, nanos start) {
  std::vector<batch>& all = batches_[thread];
  name_counts& counts = open_[thread].counts;
  if (!all.empty()) all.back().counts = &*distinct_counts_.insert(std::exchange(counts, {})).first;
  all.push_back({start, all.empty() ? 0 : all.back().ops_before + all.back().ops, &counts});
}

void enclosed_calls::extend_batch(const run_facts& run, const thread_rows& thread,
                                  std::size_t first, std::size_t end) {
  batch& made = batches_[thread.number].back();
  made.calls += static_cast<u32>(end - first);
  if (made.calls_after_wait != no_call) made.calls_after_wait += static_cast<u32>(end - first);
  name_counts& counts = open_[thread.number].counts;
  for (const auto& [name, times] : counts) count_of_name_[name] = times;
  const auto count = [&](string_id name) {
    if (count_of_name_[name]++ == 0) counts.emplace_back(name, 0);
  };
  for (std::size_t i = first; i < end; ++i) {
    const call_role role = run.role(thread.calls[i]);
    if (is_wait(role)) made.calls_after_wait = static_cast<u32>(end - i - 1);
    if (role != call_role::module_load && !is_query(role)) count(run.kind(thread.calls[i]).name);
    for (const op_row& op : thread.ops_of(i)) {
      const op_kind& kind = run.kind(op);
      if (made.ops++ == 0) made.first_op = kind.name;
      made.bytes += kind.bytes;
      if (kind.type != op_type::kernel) continue;
      count(kind.name);
      ++made.kernels;
    }
  }
  for (auto& [name, times] : counts) times = std::exchange(count_of_name_[name], 0);
}

}  // namespace kerntime
