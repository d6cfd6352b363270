#include "analysis/tables.hpp"

#include <map>

#include "base/format.hpp"

namespace kerntime {
namespace {

template <class Key, class Row>
std::vector<Row> longest_first(std::map<Key, Row>& rows) {
  std::vector<Row> sorted;
  sorted.reserve(rows.size());
  for (auto& [key, row] : rows) sorted.push_back(std::move(row));
  std::ranges::stable_sort(sorted, std::greater{}, &tally::total);
  return sorted;
}

}  // namespace

void tally::add(nanos each, u64 times) {
  count += times;
  total += each;
  shortest = std::min(shortest, per(each, times));
  longest = std::max(longest, per(each, times));
}

const char* migration_name(migration_type type) {
  static constexpr std::array words{"moved to GPU", "moved to host", "moved between GPUs",
                                    "GPU page faults", "host page faults"};
  return words[static_cast<std::size_t>(type)];
}

std::vector<copy_summary> summarise_copies(const run_index& run) {
  std::map<std::tuple<op_type, direction, host_memory>, copy_summary> rows;
  for (const thread_record& thread : run.recorded.threads) {
    for (const op_row& op : thread.ops) {
      const op_kind& kind = run.kind(op);
      if (kind.type == op_type::kernel || !kind.finished) continue;
      copy_summary& row = rows[{kind.type, kind.way, kind.memory}];
      std::tie(row.type, row.way, row.memory) = std::tie(kind.type, kind.way, kind.memory);
      row.add(op.duration);
      row.bytes += kind.bytes;
    }
  }
  return longest_first(rows);
}

std::vector<call_summary> summarise_calls(const run_index& run) {
  std::map<string_id, call_summary> rows;
  for (const thread_record& thread : run.recorded.threads) {
    for (const call_row& call : thread.calls) {
      const call_kind& kind = run.kind(call);
      call_summary& row = rows[kind.name];
      row.role = run.role(call);
      const nanos shortest = row.shortest;
      row.add(call.duration, kind.repeats);
      // A call that the program's end cut off was not as short as it looks.
      if (kind.status == status_never_returned && shortest != never) row.shortest = shortest;
      const bool expected = kind.status == status_never_returned ||
                            (kind.status == status_not_ready && is_query(row.role));
      if (kind.status != 0 && !expected) row.failed += kind.repeats;
    }
  }
  for (auto& [name, row] : rows) {
    row.name = run.string(name);
    row.name_id = name;
  }
  return longest_first(rows);
}

std::vector<range_summary> summarise_ranges(const run_index& run) {
  std::map<string_id, range_summary> rows;
  for (const thread_record& thread : run.recorded.threads) {
    if (thread.ranges.empty()) continue;
    std::vector<nanos> work_before{0ns};
    work_before.reserve(thread.ops.size() + 1);
    for (const op_row& op : thread.ops) work_before.push_back(work_before.back() + op.duration);
    const auto work_until = [&](nanos moment) {
      return work_before[thread.first_op(first_from(thread.calls, moment))];
    };
    for (const range_row& range : thread.ranges) {
      range_summary& row = rows[range.name];
      row.add(range.duration);
      row.gpu_work =
          std::min(row.gpu_work + work_until(range.end()) - work_until(range.start), never);
    }
  }
  for (auto& [name, row] : rows) row.name = run.string(name);
  return longest_first(rows);
}

std::vector<migration_summary> summarise_migrations(const run_index& run) {
  std::map<migration_type, migration_summary> rows;
  for (const process_record& process : run.recorded.processes) {
    for (const migration_row& migration : process.migrations) {
      migration_summary& row = rows[migration.type];
      row.type = migration.type;
      row.add(migration.duration);
      row.amount += migration.amount;
    }
  }
  return longest_first(rows);
}

std::vector<device_summary> summarise_devices(const run_index& run) {
  std::map<u32, device_summary> rows;
  for (const thread_record& thread : run.recorded.threads) {
    for (const op_row& op : thread.ops) rows[run.kind(op).device].work += op.duration;
  }
  for (const process_record& process : run.recorded.processes) {
    for (const device_row& device : process.devices) {
      if (rows.contains(device.device)) rows[device.device].name = run.string(device.name);
    }
  }
  std::vector<device_summary> devices;
  devices.reserve(rows.size());
  for (auto& [id, row] : rows) devices.push_back({id, row.name, row.work});
  return devices;
}

}  // namespace kerntime
