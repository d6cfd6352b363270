#include "model/replay.hpp"

namespace kerntime {

replay::replay(const work_graph& graph)
    : graph_(graph),
      calls_(graph.calls.size()),
      call_held_by_(graph.calls.size(), no_node),
      ops_(graph.ops.size()) {
  for (u32 i = 0; i < graph.calls.size(); ++i) {
    const call_node& call = graph.calls[i];
    interval& when = calls_[i];
    if (call.previous != no_node)
      when.start = call.on_lead ? calls_[call.previous].end : calls_[call.previous].start;
    when.start += call.gap + call.fixed + call.recorder;
    when.end = when.start + call.own;
    for (const std::size_t op : call.ops.indexes()) run_op(static_cast<u32>(op));
    const u32 awaited = last_of(call.awaited);
    if (awaited != no_node && ops_[awaited].when.end + call.tail > when.end) {
      when.end = ops_[awaited].when.end + call.tail;
      call_held_by_[i] = awaited;
    }
  }
  length_ = calls_.back().start;
  for (u32 op = 0; op < ops_.size(); ++op) {
    if (graph.calls[graph.ops[op].call].on_lead && ops_[op].when.end > length_)
      length_ = ops_[last_op_ = op].when.end;
  }
}

u32 replay::last_of(node_range edges) const {
  u32 last = no_node;
  for (const u32 edge : graph_.of(edges)) {
    const u32 op = ops_[edge].stands_for;
    if (op != no_node && (last == no_node || ops_[op].when.end > ops_[last].when.end)) last = op;
  }
  return last;
}

void replay::run_op(u32 index) {
  const op_node& op = graph_.ops[index];
  op_times& times = ops_[index];
  const u32 ahead = last_of(op.after);
  times.when.start = calls_[op.call].start + op.latency;
  for (const u32 other : {op.is_free ? no_node : ahead, op.rival}) {
    if (other == no_node || ops_[other].when.end + op.lag <= times.when.start) continue;
    times.when.start = ops_[other].when.end + op.lag;
    times.held_by = other;
  }
  times.when.end = times.when.start + op.length;
  times.stands_for = op.is_free ? ahead : index;
}

std::vector<critical_part> replay::critical_path(const recording& recorded) const {
  using type = critical_part::type;
  std::vector<critical_part> path;
  u32 op = last_op_, call = static_cast<u32>(calls_.size() - 1);
  for (;;) {
    for (; op != no_node; op = ops_[op].held_by) {
      const op_node& node = graph_.ops[op];
      const op_kind& kind = recorded.op_kinds[node.kind];
      const bool is_transfer = kind.type == op_type::copy && kind.way != direction::on_device;
      const bool is_held = ops_[op].held_by != no_node;
      path.push_back({is_transfer ? type::transfer : type::kernel, node.recorded,
                      node.length + (is_held ? node.lag : 0ns)});
      call = node.call;
      if (!is_held)
        path.push_back(
            {type::host, {graph_.calls[call].recorded.start, node.recorded.start}, node.latency});
    }
    // Now at the start of `call`.
    const call_node& node = graph_.calls[call];
    if (node.previous == no_node) return path;
    const u32 before = node.previous;
    op = node.on_lead ? call_held_by_[before] : no_node;
    const bool is_held = op != no_node;
    path.push_back({type::host,
                    {is_held ? graph_.ops[op].recorded.end : graph_.calls[before].recorded.start,
                     node.recorded.start},
                    calls_[call].start - (is_held ? ops_[op].when.end : calls_[before].start)});
    call = before;
  }
}

}  // namespace kerntime
