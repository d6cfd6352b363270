#include "recording/slice_loader.hpp"

#include "recording/trimming.hpp"

namespace kerntime {
namespace {

using namespace file_format;

// Enough for a call's neighbours, as when the runtime loads a kernel before it launches that.
constexpr nanos margin = 10ms;
constexpr nanos least_limit = 200ms;
// Only a made-up file has so many rows at one time.
constexpr u64 most_rows = 100'000'000;
constexpr u64 most_reserved = 1'000'000;

bool meet(interval first, interval second) {
  return first.start <= second.end && second.start <= first.end;
}

class slice_loader {
 public:
  slice_loader(const stored_run& stored, interval span)
      : stored_(stored), blocks_(stored.bytes(), stored.name()), span_(span), reach_(span) {}

  slice load(interval limit) {
    const recording& recorded = stored_.recorded();
    limit = limit.hull({span_.start - least_limit, span_.end + least_limit});
    reach_over_calls(limit);
    reach_ = {reach_.start - margin, reach_.end + margin};
    reach_over_calls(limit);

    slice rows{span_, std::vector<thread_rows>(recorded.threads.size()), {}};
    for (u32 t = 0; t < recorded.threads.size(); ++t) load_thread(t, rows.threads[t]);
    rows.migrations.resize(recorded.processes.size());
    for (u32 p = 0; p < recorded.processes.size(); ++p) {
      if (blocks(table::migrations, p).empty()) continue;
      reach_over_kernels(rows, p, limit);
      load_meeting(reach_, table::migrations, p, rows.migrations[p]);
    }
    if (stored_.is_journal()) trim_to_windows(rows, recorded);
    return rows;
  }

 private:
  std::span<const indexed_block> blocks(table which, u32 owner) const {
    return stored_.index().of(which, owner);
  }

  // Appends the block's rows, and keeps those that are wanted.
  template <class Row>
  void decode(const indexed_block& block, std::vector<Row>& rows, auto is_wanted) {
    if (rows.size() > most_rows) too_large(stored_.name(), "too much of it happens at one moment");
    u64 offset = block.offset;
    const auto raw = blocks_.read(offset);
    if (!raw || blocks_.checksum() != block.checksum)
      damaged(stored_.name(), "it changed while it was being read");
    const auto before = std::ssize(rows);
    row_reader(*raw, stored_.plan(), stored_.name()).append_to(rows);
    rows.erase(std::remove_if(rows.begin() + before, rows.end(), std::not_fn(is_wanted)),
               rows.end());
  }

  void decode_blocks(std::span<const indexed_block> all, auto is_wanted, auto& rows,
                     auto keeps_row) {
    u64 count = 0;
    for (const indexed_block& block : all) count += is_wanted(block) ? block.rows : 0;
    rows.reserve(std::min(count, most_reserved));  // growing by doubling would need more memory
    for (const indexed_block& block : all) {
      if (is_wanted(block)) decode(block, rows, keeps_row);
    }
  }

  const std::vector<call_row>& calls_of(const indexed_block& block) {
    const auto [known, is_new] = edge_blocks_.try_emplace(block.offset);
    if (is_new) decode(block, known->second, [](const call_row&) { return true; });
    return known->second;
  }

  // The number of the thread's first call for which `is_before` fails.
  u32 first_call(u32 thread, auto is_before) {
    const auto all = blocks(table::calls, thread);
    const auto block = std::ranges::partition_point(all, [&](const indexed_block& one) {
      return is_before(interval{one.extent.end, one.extent.end});
    });
    if (block == all.end()) return static_cast<u32>(stored_.index().call_count(thread));
    if (!is_before(interval{block->extent.start, block->extent.start})) return block->first_call;
    const std::vector<call_row>& calls = calls_of(*block);
    const auto found = std::ranges::partition_point(calls, is_before, &call_row::when);
    return block->first_call + static_cast<u32>(found - calls.begin());
  }

  const indexed_block& block_with(u32 thread, u32 call) const {
    return *std::ranges::lower_bound(blocks(table::calls, thread), call, {},
                                     &indexed_block::last_call);
  }

  call_row call_numbered(u32 thread, u32 number) {
    const indexed_block& block = block_with(thread, number);
    return calls_of(block)[number - block.first_call];
  }

  void reach_over_call(u32 thread, nanos edge) {
    const u32 number = first_call(thread, [&](interval when) { return when.end <= edge; });
    if (number == stored_.index().call_count(thread) ||
        block_with(thread, number).extent.start >= edge)
      return;
    const call_row call = call_numbered(thread, number);
    if (call.start < edge) reach_ = reach_.hull(call.when());
  }

  void keep_reach_within(interval limit) {
    reach_ = reach_.clipped(limit);
    reach_.end = std::min(reach_.end, stored_.recorded().truncated_at - 1ns);
  }

  void reach_over_calls(interval limit) {
    const interval edges = reach_;
    for (u32 t = 0; t < stored_.recorded().threads.size(); ++t) {
      for (const nanos edge : {edges.start, edges.end}) reach_over_call(t, edge);
    }
    keep_reach_within(limit);
  }

  // What a migration means depends on the others during the same kernel.
  void reach_over_kernels(const slice& rows, u32 process, interval limit) {
    for (const thread_rows& thread : rows.threads) {
      if (stored_.recorded().threads[thread.number].info.process != process) continue;
      for (const op_row& op : thread.ops) {
        if (meet(op.when(), span_)) reach_ = reach_.hull(op.when());
      }
    }
    keep_reach_within(limit);
  }

  template <class Row>
  void load_meeting(interval when, table which, u32 owner, std::vector<Row>& rows) {
    const auto is_wanted = [&](const indexed_block& block) { return meet(block.extent, when); };
    decode_blocks(blocks(which, owner), is_wanted, rows,
                  [&](const Row& row) { return meet(extent_of(row), when); });
    if (!std::ranges::is_sorted(rows, {}, &Row::start))
      std::ranges::stable_sort(rows, {}, &Row::start);
  }

  void load_thread(u32 t, thread_rows& thread) {
    thread.number = t;
    load_meeting(reach_, table::spans, t, thread.spans);
    load_meeting(span_.clipped(reach_), table::ranges, t, thread.ranges);
    load_meeting(reach_, table::elapsed, t, thread.elapsed);
    load_meeting(span_.clipped(reach_), table::samples, t, thread.samples);
    if (blocks(table::calls, t).empty()) {
      load_meeting(reach_, table::ops, t, thread.ops);
      std::erase_if(thread.ops, [](const op_row& op) { return op.call != no_call; });
      return;
    }
    u32 first = first_call(t, [&](interval when) { return when.end < reach_.start; });
    const u32 end =
        std::max(first, first_call(t, [&](interval when) { return when.start <= reach_.end; }));
    if (first > 0 && first < end) --first;  // however long ago it was
    load_ops(t, first, end, thread.ops);
    load_calls(t, first, end, thread);
    thread.index_ops();
  }

  // Those of the calls from `first` to `end`, and earlier ones that are still in flight.
  void load_ops(u32 t, u32 first, u32 end, std::vector<op_row>& ops) {
    const auto is_wanted = [&](u32 first_call, u32 last_call, nanos ends_at) {
      return first_call < end && (last_call >= first || ends_at >= reach_.start);
    };
    decode_blocks(
        blocks(table::ops, t),
        [&](const indexed_block& block) {
          return is_wanted(block.first_call, block.last_call, block.extent.end);
        },
        ops, [&](const op_row& op) { return is_wanted(op.call, op.call, op.end()); });
    const auto order = [](const op_row& op) { return std::pair(op.call, op.start); };
    if (!std::ranges::is_sorted(ops, {}, order)) std::ranges::stable_sort(ops, {}, order);
  }

  // Also renumbers each op's call, from the thread's calls to the slice's.
  void load_calls(u32 t, u32 first, u32 end, thread_rows& thread) {
    std::vector<call_row>& calls = thread.calls;
    auto op = thread.ops.begin();
    for (u32 previous = no_call; op != thread.ops.end() && op->call < first; ++op) {
      if (std::exchange(previous, op->call) != op->call)
        calls.push_back(call_numbered(t, op->call));
      op->call = static_cast<u32>(calls.size() - 1);
    }
    const u32 shift = first - static_cast<u32>(calls.size());
    for (; op != thread.ops.end(); ++op) op->call -= shift;

    calls.reserve(calls.size() + std::min<u64>(end - first, most_reserved));
    for (u32 number = first; number < end;) {
      const indexed_block& block = block_with(t, number);
      const u32 stop = std::min(end, block.last_call + 1);
      if (stop - number == block.rows) {
        decode(block, calls, [](const call_row&) { return true; });
      } else {
        const auto some =
            std::span(calls_of(block)).subspan(number - block.first_call, stop - number);
        calls.insert(calls.end(), some.begin(), some.end());
      }
      number = stop;
    }
  }

  const stored_run& stored_;
  block_reader blocks_;
  interval span_;
  interval reach_;                                    // every row that meets it is loaded
  std::map<u64, std::vector<call_row>> edge_blocks_;  // by offset
};

}  // namespace

slice load_slice(const stored_run& stored, interval span, interval limit) {
  return slice_loader(stored, span).load(limit);
}

}  // namespace kerntime
