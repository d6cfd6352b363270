#include "model/untraced.hpp"

#include "model/op_facts.hpp"
#include "model/replay.hpp"

namespace kerntime {
namespace {

// These were fitted to untraced runs on an H200. The cost of a submission is the run's own.
constexpr double script_share = 0.6;  // of that cost, again, for frames and for untraced getters
constexpr double left_when_quiet = 0.33;  // of that cost too, since CUPTI stays attached
constexpr nanos added_between_kernels = 400ns, added_to_a_graphs_node = 130ns;
constexpr nanos longest_lag_in_a_graph = 2us;  // a longer one is some other wait

nanos lessened(nanos time, nanos by) { return time - std::clamp(by, 0ns, std::max(time / 2, 0ns)); }

// Tracing makes the launch of a graph take about a microsecond for each node.
void take_out_of_graph_launch(call_node& call, work_graph& graph, const process_row& process) {
  call.own = std::min(call.own, graph_launch_time(graph, process));
  call.tail =
      std::min(call.tail, call.own);  // its slowness passes for a wait for room in the queue
  for (const std::size_t i : call.ops.indexes()) {
    op_node& op = graph.ops[i];
    op.latency = std::min(op.latency, call.own + graph.latency - graph.launch_time);
    op.length = lessened(op.length, added_to_a_graphs_node);
    if (i == call.ops.first) {
      op.lag = std::min(op.lag, graph.lag);
    } else if (op.lag < longest_lag_in_a_graph) {
      op.lag = std::min(op.lag, lag_in_a_graph);
    }
  }
}

}  // namespace

nanos graph_launch_time(const work_graph& graph, const process_row& process) {
  return std::min(graph.launch_time, nanos(4us)) + (process.interpreter ? 6us : 0us);
}

void take_out_tracing(work_graph& graph, const run_index& run, u32 process, double factor) {
  const nanos submission_cost = scaled(run.processes[process].submission_cost, factor);
  const nanos call_cost = scaled(run.processes[process].call_cost, factor);
  const process_row& info = run.recorded.processes[process].info;
  graph.latency = lessened(graph.latency, submission_cost);
  graph.launch_time = lessened(graph.launch_time, submission_cost);
  for (call_node& call : graph.calls) {
    call.recorder = 0ns;
    const call_role role = run.role_of_kind(call.kind);
    if (role == call_role::graph_launch) {
      take_out_of_graph_launch(call, graph, info);
      continue;
    }
    const nanos cost = is_submission(role) ? submission_cost : call_cost;
    const nanos saved = call.own - lessened(call.own, cost);
    call.own -= saved;
    call.tail = lessened(call.tail, call_cost);
    if (info.interpreter) call.gap = lessened(call.gap, scaled(cost, script_share));
    for (const std::size_t i : call.ops.indexes()) {
      op_node& op = graph.ops[i];
      const op_kind& kind = run.recorded.op_kinds[op.kind];
      op.latency -= saved;
      op.lag = lessened(op.lag, kind.type == op_type::copy ? cost : added_between_kernels);
      op.length -= likely_added_by_tracing(kind, op.length);
    }
  }
}

cost_fit fit_to_quiet_steps(const work_graph& graph, const run_index& run, u32 process,
                            nanos measured) {
  cost_fit best;
  // The estimate stands unless another fits clearly better.
  for (const double factor : {1.0, 0.8, 1.2, 0.6, 1.4}) {
    work_graph quiet = graph;
    take_out_tracing(quiet, run, process, factor * (1 - left_when_quiet));
    const nanos length = replay(quiet).length();
    if (abs(length - measured) + measured / 200 < abs(best.quiet_length - measured))
      best = {factor, length};
  }
  return best;
}

}  // namespace kerntime
