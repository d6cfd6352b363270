#include "model/untraced.hpp"

#include "model/replay.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

// No calibration gives these. They were fitted to untraced runs on an H200.
constexpr double script_share = 0.6;  // of a call's cost, again, for frames and untraced getters
constexpr nanos launch_in_a_script = 6us;
constexpr nanos longest_lag_in_a_graph = 2us;  // a longer one is some other wait

nanos lessened(nanos time, nanos by) { return time - std::clamp(by, 0ns, std::max(time / 2, 0ns)); }

class cost_remover {
 public:
  cost_remover(work_graph& graph, const run_index& run, u32 process, int lean, double share_on_host)
      : graph_(graph),
        run_(run),
        process_(process),
        info_(run.recorded.processes[process].info),
        on_host_(share_on_host * (1 + lean * run.costs.host_doubt)),
        on_gpu_(1 + lean * run.costs.gpu_doubt) {}

  void remove() {
    graph_.latency = lessened(graph_.latency, cost_of(call_role::launch));
    graph_.launch_time = lessened(graph_.launch_time, cost_of(call_role::launch));
    for (call_node& call : graph_.calls) {
      call.recorder = 0ns;
      const call_role role = run_.role_of_kind(call.kind);
      role == call_role::graph_launch ? from_graph_launch(call) : from_call(call, role);
    }
  }

 private:
  nanos cost_of(call_role role) const { return scaled(run_.cost_of(role, process_), on_host_); }

  void from_blocks(op_node& op) const {
    op.length -=
        scaled(run_.costs.likely_added_to(run_.recorded.op_kinds[op.kind], op.length), on_gpu_);
  }

  void from_call(call_node& call, call_role role) {
    const nanos cost = cost_of(is_submission(role) ? call_role::launch : role);
    const nanos saved = call.own - lessened(call.own, cost);
    call.own -= saved;
    call.tail = lessened(call.tail, cost_of(call_role::stream_wait));
    if (info_.interpreter) call.gap = lessened(call.gap, scaled(cost, script_share));
    for (const std::size_t i : call.ops.indexes()) {
      op_node& op = graph_.ops[i];
      op.latency -= saved;
      // The GPU notes a copy's times with commands of its own, which the copy has to wait for.
      const bool is_copy = run_.recorded.op_kinds[op.kind].type == op_type::copy;
      op.lag = lessened(
          op.lag, is_copy ? cost_of(call_role::copy) : scaled(run_.costs.between_kernels, on_gpu_));
      from_blocks(op);
    }
  }

  // Traced, the host hands a graph over in parts, and the GPU may have to wait for each.
  void from_graph_launch(call_node& call) {
    call.own = std::min(call.own, graph_launch_time(run_.costs, info_));
    // Its slowness passes for a wait for room in the queue.
    call.tail = std::min(call.tail, call.own);
    std::vector<nanos> lags;
    for (const std::size_t i : call.ops.indexes()) lags.push_back(graph_.ops[i].lag);
    const nanos usual_lag = quantile(lags, 0.5);
    for (const std::size_t i : call.ops.indexes()) {
      op_node& op = graph_.ops[i];
      op.latency = std::min(op.latency, call.own + graph_.latency - graph_.launch_time);
      if (i == call.ops.first) {
        op.lag = std::min(op.lag, graph_.lag);
      } else if (op.lag < longest_lag_in_a_graph) {
        op.lag = std::min(op.lag, usual_lag);
      }
      const nanos cost = scaled(run_.costs.for_node_on_gpu, on_gpu_);
      const nanos from_lag = part_in_pause(cost, op.lag);
      op.lag -= from_lag;
      op.length = lessened(op.length, cost - from_lag);
      from_blocks(op);
    }
  }

  work_graph& graph_;
  const run_index& run_;
  u32 process_;
  const process_row& info_;
  double on_host_, on_gpu_;
};

}  // namespace

nanos graph_launch_time(const tracing_costs& costs, const process_row& process) {
  return costs.graph_launch + (process.interpreter ? launch_in_a_script : 0us);
}

void take_out_tracing(work_graph& graph, const run_index& run, u32 process, int lean) {
  cost_remover(graph, run, process, lean, 1).remove();
}

nanos length_when_quiet(work_graph graph, const run_index& run, u32 process, int lean) {
  cost_remover(graph, run, process, lean, 1 - tracing_costs::left_when_quiet).remove();
  return replay(graph).length();
}

}  // namespace kerntime
