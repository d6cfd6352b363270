#include "model/untraced.hpp"

#include "model/op_facts.hpp"

namespace kerntime {

nanos graph_launch_time(const work_graph& graph, const process_row& process) {
  return graph.launch_time + (process.interpreter ? 10us : 2us);
}

void take_out_tracing(work_graph& graph, const run_index& run, u32 process) {
  const process_index& costs = run.processes[process];
  for (call_node& call : graph.calls) {
    call.recorder = 0ns;
    const bool submits = is_submission(run.role_of_kind(call.kind));
    const nanos cost = std::min(submits ? costs.submission_cost : costs.call_cost, call.own / 2);
    call.own -= cost;
    for (const std::size_t i : call.ops.indexes()) {
      op_node& op = graph.ops[i];
      op.latency -= cost;
      op.length -= scaled(most_added_by_tracing(run.recorded.op_kinds[op.kind], op.length), 0.7);
    }
  }
}

}  // namespace kerntime
