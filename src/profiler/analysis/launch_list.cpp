#include "analysis/launch_list.hpp"

#include <map>

#include "analysis/tables.hpp"
#include "cuda/kernel_names.hpp"
#include "model/in_time_order.hpp"

namespace kerntime {

void each_launch(const stored_run& stored, const std::function<void(const listed_launch&)>& visit) {
  const recording& recorded = stored.recorded();
  std::map<string_id, std::string> kernel_names;
  const auto list = [&](const thread_rows& thread, const op_row& op) {
    const op_kind& kind = recorded.op_kinds[op.kind];
    if (!kind.finished) return;
    const auto [name, added] = kernel_names.try_emplace(kind.name);
    if (added) name->second = readable_name(recorded.strings[kind.name]);
    const nanos queued = op.call == no_call ? op.start : thread.calls[op.call].end();
    const thread_row& info = recorded.threads[thread.number].info;
    visit({kind.type == op_type::kernel ? name->second
                                        : transfer_name(kind.type, kind.way, kind.memory),
           kind, recorded.processes[info.process].info.pid, info.tid, thread.submitted(op),
           op.start, op.duration, std::max(op.start - queued, 0ns)});
  };
  slice_cursor(stored).each(all_time, [&](const slice& rows) {
    std::vector<std::span<const op_row>> ops;
    ops.reserve(rows.threads.size());
    for (const thread_rows& thread : rows.threads) ops.push_back(thread.submitted_in(rows.span));
    in_time_order(
        ops.size(), [&](std::size_t t) { return ops[t].size(); },
        [&](std::size_t t, std::size_t i) { return rows.threads[t].submitted(ops[t][i]); },
        [&](std::size_t t, std::size_t i) { list(rows.threads[t], ops[t][i]); });
  });
}

}  // namespace kerntime
