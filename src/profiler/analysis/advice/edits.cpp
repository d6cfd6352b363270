// What each change does to a graph.
#include <set>

#include "analysis/advice/changes.hpp"
#include "model/untraced.hpp"

namespace kerntime {
namespace {

constexpr nanos blocking_copy_tail = 3us;

void take_out(call_node& call) {
  call.own = 0ns;
  call.awaited = {};
}

}  // namespace

void change_maker::apply(const code_change& made, work_graph& graph) const {
  if (made.what == cause::launches) return replay_as_graph(graph);
  if (made.what == cause::kernel) {
    const double speedup = made.limit != nullptr ? made.limit->most_speedup.value_or(1) : 2;
    for (op_node& op : graph.ops) {
      if (kind_of(op).type == op_type::kernel && kind_of(op).name == made.kernel)
        op.length = scaled(op.length, 1 / speedup);
    }
    return;
  }
  std::set<culprit_key> chosen;
  for (const culprit& one : made.culprits) chosen.insert(key_of(one));
  for (u32 i = 0; i < graph.calls.size(); ++i) {
    const std::optional<culprit> found = culprit_at(made.what, i);
    if (found && chosen.contains(key_of(*found))) edit(made, i, graph);
    // A pipeline waits for an earlier step's work, which has ended by then.
    if (made.what == cause::overlap && is_wait(run_.role_of_kind(graph.calls[i].kind)) &&
        !is_needless_[i])
      graph.calls[i].awaited = {};
  }
}

void change_maker::edit(const code_change& made, u32 index, work_graph& graph) const {
  call_node& call = graph.calls[index];
  if (made.what == cause::host) {
    call.gap -= std::min(own_work_before(index), call.gap);
    return;
  }
  if (made.what == cause::compiling) {
    call.gap = std::min(call.gap, graph.launch_time);
    call.fixed = 0ns;
    if (call.awaited.count == 0)
      call.own = call.ops.count > 0 ? std::min(call.own, graph.launch_time) : 0ns;
    for (const std::size_t op : call.ops.indexes())
      graph.ops[op].latency = std::min(graph.ops[op].latency, graph.latency);
    return;
  }
  if (made.what == cause::wait || made.what == cause::allocation) take_out(call);
  const op_kind* copy = transfer_of(call);
  if (copy == nullptr) return;
  op_node& op = graph.ops[call.ops.first];
  op.latency = std::min(op.latency, graph.latency);
  if (made.what == cause::wait) {
    if (copy->way == direction::to_device) call.own = graph.launch_time;
    if (copy->way == direction::to_host)
      op = {op.recorded, op.kind, op.call, op.after, no_node, true};
    return;
  }
  if (copy->memory == host_memory::pageable) {
    op.length = std::min(op.length,
                         rounded_nanos(1e9 * static_cast<double>(copy->bytes) / made.pinned_speed));
    op.lag = std::min(op.lag, graph.latency);
    call.own = std::min(call.own, graph.launch_time);
    call.tail = blocking_copy_tail;
    // It still blocks, whether by itself or through the wait that follows it.
    call.awaited = {static_cast<u32>(graph.edges.size()), 1};
    graph.edges.push_back(call.ops.first);
  }
  if (made.what == cause::overlap) {
    op.is_free = true;
    call.awaited = {};
    call.own = std::min(call.own, graph.launch_time);
  }
}

// Each run of launches becomes one graph. A wait, or the program's own work, ends a run.
void change_maker::replay_as_graph(work_graph& graph) const {
  constexpr std::size_t fewest_in_a_step = 8;  // with fewer, a graph would hold several steps
  const bool one_for_each_step = graph.ops.size() >= fewest_in_a_step * (graph.steps.size() - 1);
  bool starts_graph = true;
  for (u32 i = 0; i < graph.calls.size(); ++i) {
    call_node& call = graph.calls[i];
    starts_graph |= is_compiling_[i];
    if (!call.on_lead || is_compiling_[i]) continue;
    const nanos kept = std::min(own_work_before(i), call.gap);
    const call_role role = run_.role_of_kind(call.kind);
    starts_graph |= kept > 0ns || (one_for_each_step && std::ranges::binary_search(graph.steps, i));
    const bool is_captured =
        call.ops.count > 0 && role != call_role::graph_launch && transfer_of(call) == nullptr;
    const bool is_slow = call.own > longest_dispatch(process_.info);  // so it does work of its own
    const bool stays =
        !is_captured && (call.ops.count + call.awaited.count > 0 || is_allocation(role) || is_slow);
    if (!stays) call.gap = kept;
    if (stays) {
      starts_graph = true;
      continue;
    }
    take_out(call);
    if (!is_captured) continue;
    if (std::exchange(starts_graph, false)) call.own = graph_launch_time(run_.costs, process_.info);
    for (const std::size_t op : call.ops.indexes()) {
      graph.ops[op].latency = call.own + graph.latency - graph.launch_time;
      graph.ops[op].lag = std::min(graph.ops[op].lag, lag_in_a_graph);
    }
  }
}

}  // namespace kerntime
