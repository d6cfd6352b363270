#include "analysis/tables.hpp"

namespace kerntime {
namespace {

constexpr u64 large_copy_bytes = 256 << 10;  // pinning does little for smaller ones

template <class Key, class Row>
std::vector<Row> longest_first(std::map<Key, Row>& rows) {
  std::vector<Row> sorted;
  sorted.reserve(rows.size());
  for (auto& [key, row] : rows) sorted.push_back(std::move(row));
  std::ranges::stable_sort(sorted, std::greater{}, &tally::total);
  return sorted;
}

void add_copies(copy_summary& row, const op_kind& kind, const tally& ops) {
  std::tie(row.type, row.way, row.memory) = std::tie(kind.type, kind.way, kind.memory);
  row.count += ops.count;
  row.total += ops.total;
  row.shortest = std::min(row.shortest, ops.shortest);
  row.longest = std::max(row.longest, ops.longest);
  row.bytes += kind.bytes * ops.count;
}

}  // namespace

const char* migration_name(migration_type type) {
  static constexpr std::array words{"moved to GPU", "moved to host", "moved between GPUs",
                                    "GPU page faults", "host page faults"};
  return words[static_cast<std::size_t>(type)];
}

work_counter::work_counter(const run_index& run)
    : run_(run),
      ops_(run.recorded.op_kinds.size()),
      call_of_kind_(run.recorded.call_kinds.size()) {}

void work_counter::add(const slice& rows) {
  for (const thread_rows& thread : rows.threads) {
    for (const op_row& op : thread.submitted_in(rows.span)) ops_[op.kind].add(op.duration);
    add_calls(thread, rows.span);
    if (!thread.ranges.empty()) add_ranges(rows, thread);
  }
  for (const std::vector<migration_row>& migrations : rows.migrations) {
    for (const migration_row& migration : starting_in(migrations, rows.span)) {
      migration_summary& row = migrations_[migration.type];
      row.type = migration.type;
      row.add(migration.duration);
      row.amount += migration.amount;
    }
  }
}

void work_counter::add_calls(const thread_rows& thread, interval span) {
  for (const call_row& call : starting_in(thread.calls, span)) {
    const call_kind& kind = run_.kind(call);
    if (call_of_kind_[call.kind] == nullptr) call_of_kind_[call.kind] = &calls_[kind.name];
    call_summary& row = *call_of_kind_[call.kind];
    row.role = run_.role(call);
    const nanos shortest = row.shortest;
    row.add(call.duration, kind.repeats);
    // A call that the program's end cut off was not as short as it looks.
    if (kind.status == status_never_returned && shortest != never) row.shortest = shortest;
    const bool expected = kind.status == status_never_returned ||
                          (kind.status == status_not_ready && is_query(row.role));
    if (kind.status != 0 && !expected) row.failed += kind.repeats;
  }
}

void work_counter::add_ranges(const slice& rows, const thread_rows& thread) {
  const interval span = rows.span;
  // Its own work, and that of the helpers which work while it waits.
  std::vector<std::pair<const thread_rows*, std::vector<nanos>>> work_before;
  const thread_index& own = run_.threads[thread.number];
  for (const u32 t : run_.threads_of(run_.process_of(thread.number))) {
    const bool is_helped = run_.threads[t].is_helper && !own.is_helper && own.submissions > 0;
    if (t != thread.number && !is_helped) continue;
    std::vector<nanos>& sums = work_before.emplace_back(&rows.threads[t], 1).second;
    for (const op_row& op : rows.threads[t].ops) sums.push_back(sums.back() + op.duration);
  }
  const auto work_until = [&](nanos moment) {
    nanos sum{};
    for (const auto& [source, sums] : work_before)
      sum += sums[source->first_op(first_from(source->calls, moment))];
    return sum;
  };
  for (const range_row& range : thread.ranges) {
    const interval inside = range.when().clipped(span);
    if (inside.empty() && !span.contains(range.start)) continue;
    range_summary& row = ranges_[range.name];
    if (span.contains(range.start)) row.add(range.duration);
    row.gpu_work =
        std::min(row.gpu_work + work_until(inside.end) - work_until(inside.start), never);
  }
}

work_tables work_counter::finish() && {
  work_tables tables;
  std::map<std::tuple<op_type, direction, host_memory>, copy_summary> copies;
  std::map<u32, device_summary> devices;
  for (std::size_t k = 0; k < ops_.size(); ++k) {
    const op_kind& kind = run_.recorded.op_kinds[k];
    if (ops_[k].count == 0) continue;
    devices[kind.device].work += ops_[k].total;
    if (kind.type == op_type::kernel || !kind.finished) continue;
    add_copies(copies[{kind.type, kind.way, kind.memory}], kind, ops_[k]);
    if (kind.memory == host_memory::pageable && kind.bytes >= large_copy_bytes)
      add_copies(tables.large_pageable_copies, kind, ops_[k]);
  }
  for (const process_record& process : run_.recorded.processes) {
    for (const device_row& device : process.devices) {
      if (devices.contains(device.device)) devices[device.device].name = run_.string(device.name);
    }
  }
  for (auto& [id, row] : devices) tables.devices.push_back({id, row.name, row.work});
  for (auto& [name, row] : calls_)
    std::tie(row.name, row.name_id) = std::tie(run_.string(name), name);
  for (auto& [name, row] : ranges_) row.name = run_.string(name);
  tables.copies = longest_first(copies);
  tables.migrations = longest_first(migrations_);
  tables.calls = longest_first(calls_);
  tables.ranges = longest_first(ranges_);
  return tables;
}

}  // namespace kerntime
