#include "analysis/launch_list.hpp"

#include <map>

#include "analysis/tables.hpp"
#include "cuda/kernel_names.hpp"
#include "model/in_time_order.hpp"

namespace kerntime {

void each_launch(const recording& recorded,
                 const std::function<void(const listed_launch&)>& visit) {
  std::map<string_id, std::string> kernel_names;
  const auto& threads = recorded.threads;
  in_time_order(
      threads.size(), [&](std::size_t t) { return threads[t].ops.size(); },
      [&](std::size_t t, std::size_t i) { return threads[t].submitted(threads[t].ops[i]); },
      [&](std::size_t t, std::size_t i) {
        const thread_record& thread = threads[t];
        const op_row& op = thread.ops[i];
        const op_kind& kind = recorded.op_kinds[op.kind];
        if (!kind.finished) return;
        const auto [name, added] = kernel_names.try_emplace(kind.name);
        if (added) name->second = readable_name(recorded.strings[kind.name]);
        const nanos queued = op.call == no_call ? op.start : thread.calls[op.call].end();
        visit({kind.type == op_type::kernel ? name->second
                                            : transfer_name(kind.type, kind.way, kind.memory),
               kind, recorded.processes[thread.info.process].info.pid, thread.info.tid,
               thread.submitted(op), op.start, op.duration, std::max(op.start - queued, 0ns)});
      });
}

}  // namespace kerntime
