#include "model/work_graph.hpp"

#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_nodes = 4 * graph_budget;
constexpr std::size_t most_streams_awaited = 64;
// A copy up to this size is passed along with its call, so it need not wait for its stream.
constexpr u64 largest_inline_copy = 64 << 10;
// With so much work ahead of it, a slow launch was waiting for room in the queue.
constexpr u32 full_queue = 100;
constexpr nanos longest_unhindered_start = 100us;

// For a graph that shows none of its own.
constexpr nanos usual_launch = 5us, usual_latency = 8us, usual_lag = 1us, usual_tail = 2us,
                usual_wait = 2us;

nanos median_or(std::vector<nanos>& samples, nanos otherwise) {
  return samples.empty() ? otherwise : quantile(samples, 0.5);
}

// Makes the nodes and edges as CUDA's ordering rules are replayed.
class graph_builder : public order_listener {
 public:
  graph_builder(const run_index& run, const user_lines& lines, const graph_request& request)
      : run_(run), lines_(lines), request_(request) {}

  void add(const slice& rows) {
    starts_ = request_.step_starts(rows);
    std::erase_if(starts_, [&](nanos start) { return start < request_.when.start; });
    std::ranges::reverse(starts_);
    spans_.assign(rows.threads.size(), {});
    for (const u32 t : run_.threads_of(run_.process_of(request_.lead))) {
      const thread_rows& thread = rows.threads[t];
      for (const op_row& op : thread.submitted_in({0ns, request_.when.start})) {
        if (op.end() > request_.when.start) backlog_ends_ = std::max(backlog_ends_, op.end());
      }
      std::vector<interval> fixed = run_.threads[t].unpacking, recorder;
      for (const span_row& span : thread.spans) {
        if (span.type <= span_type::module_load || span.type == span_type::mpi)
          fixed.push_back(span.when());
        if (span.type == span_type::recorder) recorder.push_back(span.when());
      }
      spans_[t].recorder = interval_set(std::move(recorder));
      spans_[t].fixed = interval_set(std::move(fixed)).without(spans_[t].recorder);
    }
  }

  bool is_closed() const { return is_closed_; }

  void begins(const thread_rows& thread, const call_row& call) override {
    is_open_call_ = false;
    if (is_closed_) return;
    const bool is_lead = thread.number == request_.lead;
    // A helper that makes a call during one of the lead's is not being waited for.
    const bool on_lead = is_lead || (std::ranges::count(request_.helpers, thread.number) > 0 &&
                                     last_on_lead_ != no_node &&
                                     call.start >= graph_.calls[last_on_lead_].recorded.end);
    const bool starts_step = is_lead && (graph_.calls.empty() || reaches_step(call.start));
    if (graph_.calls.empty() && !is_lead) return;
    const std::size_t size = graph_.calls.size() + graph_.ops.size();
    const auto index = static_cast<u32>(graph_.calls.size());
    if (starts_step) graph_.steps.push_back(index);
    if (graph_.calls.empty()) reaches_step(call.start);
    is_closed_ = size > most_nodes ||
                 (starts_step && (size > graph_budget || call.start >= request_.when.end));
    is_whole_ = size <= most_nodes;

    call_node& node = graph_.calls.emplace_back();
    node.recorded = call.when();
    node.kind = call.kind;
    node.previous = last_on_lead_;
    node.on_lead = on_lead;
    node.ops.first = static_cast<u32>(graph_.ops.size());
    is_open_call_ = !is_closed_;
    awaited_.emplace_back();
    if (on_lead) last_on_lead_ = index;
    if (is_lead) place_gaps(lines_.path_of(run_.kind(call).stack));
    measure(node, spans_[thread.number]);
    if (is_closed_) node.own = node.fixed = 0ns;
    const call_role role = run_.role(call);
    // A change may take out the waits that had covered some of the streams.
    if (is_open_call_ && (role == call_role::device_wait || usually_drains_device(role)))
      await_all_streams(call);
  }

  void submits(const thread_rows& thread, const op_row& op, const frontier& after) override {
    if (!is_open_call_) return;
    const auto index = static_cast<u32>(graph_.ops.size());
    op_node node{op.when(), op.kind, static_cast<u32>(graph_.calls.size() - 1), {}};
    node.after.first = static_cast<u32>(graph_.edges.size());
    add_ops_at(after, graph_.edges);
    node.after.count = static_cast<u32>(graph_.edges.size()) - node.after.first;
    node.length = op.duration;
    const op_kind& kind = run_.kind(op);
    if (kind.type == op_type::copy ? kind.memory != host_memory::none : fills_gpu(kind)) {
      const auto [last, is_first] = last_user_.try_emplace({kind.device, kind.way}, index);
      const u32 rival = std::exchange(last->second, index);
      if (!is_first && graph_.ops[rival].recorded.start <= op.start) node.rival = rival;
    }
    graph_.ops.push_back(node);
    ++graph_.calls.back().ops.count;
    const stream_position position = run_.position_of(thread, op);
    streams_[position.stream].emplace_back(position.submitted_until, index);
  }

  void waits_for(const frontier& work) override {
    if (is_open_call_) add_ops_at(work, awaited_.back());
  }

  std::optional<work_graph> finish() && {
    if (!is_whole_ || graph_.ops.empty()) return {};
    if (!is_closed_) {
      graph_.steps.push_back(static_cast<u32>(graph_.calls.size()));
      call_node last = graph_.calls[last_on_lead_];
      graph_.calls.push_back({{last.recorded.end, last.recorded.end},
                              last.kind,
                              last_on_lead_,
                              true,
                              {},
                              {static_cast<u32>(graph_.ops.size()), 0},
                              {}});
      // A range starts a step before its first call.
      if (request_.ends_with_a_step) {
        call_node& end = graph_.calls.back();
        end.gap = request_.when.end - end.recorded.start + graph_.calls[0].recorded.start -
                  request_.when.start;
        end.recorded = {end.recorded.start + end.gap, end.recorded.start + end.gap};
        end.place = {last_path_,
                     lines_.path_of(run_.recorded.call_kinds[graph_.calls[0].kind].stack)};
      }
      awaited_.emplace_back();
    }
    learn_usual_times();
    find_hidden_rivals();
    for (op_node& op : graph_.ops) split_delay(op);
    for (u32 i = 0; i + 1 < graph_.calls.size(); ++i) split_call(i);
    return std::move(graph_);
  }

 private:
  struct thread_spans {
    interval_set fixed, recorder;
  };

  bool reaches_step(nanos moment) {
    bool reached = false;
    for (; !starts_.empty() && starts_.back() <= moment; starts_.pop_back()) reached = true;
    return reached || moment >= request_.when.end;
  }

  void place_gaps(path_id path) {
    if (path == 0) return;
    for (; first_unplaced_ < graph_.calls.size(); ++first_unplaced_)
      graph_.calls[first_unplaced_].place = {last_path_, path};
    last_path_ = path;
  }

  void measure(call_node& node, const thread_spans& spans) const {
    const interval before = node.previous == no_node
                                ? interval{node.recorded.start, node.recorded.start}
                                : graph_.calls[node.previous].recorded;
    const interval gap{node.on_lead ? before.end : before.start, node.recorded.start};
    node.gap = gap.end - gap.start;
    node.own = node.recorded.length();
    if (!node.on_lead) return;
    for (const auto& [rest, part] : {std::pair(&node.gap, gap), {&node.own, node.recorded}}) {
      // Every slice has the spans that reach into the last few milliseconds.
      const interval near = part.clipped({node.recorded.start - 10ms, never});
      for (const auto& [sum, some] :
           {std::pair(&node.fixed, &spans.fixed), {&node.recorder, &spans.recorder}}) {
        for (const interval span : some->touching(near)) {
          *sum += span.clipped(part).length();
          *rest -= span.clipped(part).length();
        }
      }
    }
  }

  bool fills_gpu(const op_kind& kind) const {
    constexpr u64 threads_to_fill_a_multiprocessor = 128;
    const auto& devices = run_.recorded.processes[run_.process_of(request_.lead)].devices;
    const auto device = std::ranges::find(devices, kind.device, &device_row::device);
    return device != devices.end() && kind.blocks() >= device->multiprocessors &&
           u64{kind.block_x} * kind.block_y * kind.block_z >= threads_to_fill_a_multiprocessor;
  }

  void add_ops_at(const frontier& positions, std::vector<u32>& into) {
    for (const stream_position position : positions) {
      const auto stream = streams_.find(position.stream);
      if (stream == streams_.end()) continue;
      const auto next = std::ranges::upper_bound(stream->second, position.submitted_until, {},
                                                 &std::pair<nanos, u32>::first);
      if (next != stream->second.begin()) into.push_back(next[-1].second);
    }
  }

  void await_all_streams(const call_row& call) {
    if (streams_.size() > most_streams_awaited) return;
    for (const auto& [id, ops] : streams_) {
      if (graph_.ops[ops.back().second].recorded.end <= call.end() + shortest_wait)
        awaited_.back().push_back(ops.back().second);
    }
  }

  nanos end_of(std::span<const u32> ops) const {
    nanos end = -never;
    for (const u32 op : ops) end = std::max(end, graph_.ops[op].recorded.end);
    return end;
  }

  call_role role_at(const call_node& call) const { return run_.role_of_kind(call.kind); }

  void learn_usual_times() {
    std::vector<nanos> launches, latencies, lags;
    for (const op_node& op : graph_.ops) {
      const call_node& call = graph_.calls[op.call];
      if (role_at(call) != call_role::launch) continue;
      launches.push_back(call.own);
      const nanos ready = end_of(graph_.of(op.after));
      if (ready <= call.recorded.start && op.after.count > 0)
        latencies.push_back(op.recorded.start - call.recorded.start);
      if (ready > call.recorded.end + usual_latency) lags.push_back(op.recorded.start - ready);
    }
    graph_.launch_time = launches.empty() ? usual_launch : quantile(launches, 0.25);
    graph_.latency = median_or(latencies, graph_.launch_time + usual_tail);
    graph_.lag = median_or(lags, usual_lag);
  }

  // The GPU runs only so much at once. Work that was long ready, and began as other work ended, had
  // waited for that.
  void find_hidden_rivals() {
    std::vector<std::pair<nanos, u32>> ends;
    for (u32 i = 0; i < graph_.ops.size(); ++i) ends.emplace_back(graph_.ops[i].recorded.end, i);
    std::ranges::sort(ends);
    for (u32 i = 0; i < graph_.ops.size(); ++i) {
      op_node& op = graph_.ops[i];
      const nanos ready = std::max(end_of(graph_.of(op.after)), graph_.calls[op.call].recorded.end);
      if (op.rival != no_node || op.recorded.start - ready < longest_unhindered_start) continue;
      const auto next = std::ranges::upper_bound(ends, std::pair(op.recorded.start, no_node));
      if (next != ends.begin() && next[-1].second < i &&
          op.recorded.start - next[-1].first < longest_unhindered_start / 2)
        op.rival = next[-1].second;
    }
  }

  // Only the edge that arrived last shows in the times. The other gets its usual length.
  void split_delay(op_node& op) const {
    const call_node& call = graph_.calls[op.call];
    const nanos called = call.recorded.end - call.own;
    nanos ready = end_of(graph_.of(op.after));
    if (op.rival != no_node) {
      const nanos rival_ends = graph_.ops[op.rival].recorded.end;
      if (rival_ends > op.recorded.start + ordering_slack) op.rival = no_node;
      if (op.rival != no_node) ready = std::max(ready, rival_ends);
    }
    op.latency = op.recorded.start - called;
    op.lag = op.recorded.start - ready;
    const nanos usual = std::min(op.latency, graph_.latency);
    if (ready + graph_.lag >= called + usual) {
      op.latency = usual;
    } else {
      op.lag = std::min(op.lag, graph_.lag);
    }
    // It may have waited for work from before the graph's first step.
    if (op.after.count == 0 && op.recorded.start < backlog_ends_ + graph_.latency)
      op.latency = usual;
  }

  void split_call(u32 index) {
    call_node& call = graph_.calls[index];
    std::vector<u32>& awaited = awaited_[index];
    const call_role role = role_at(call);
    const call_kind& kind = run_.recorded.call_kinds[call.kind];
    if (is_query(role)) {
      const bool follows_poll =
          call.previous != no_node &&
          run_.recorded.call_kinds[graph_.calls[call.previous].kind].status == status_not_ready;
      if (kind.status == status_not_ready && (kind.repeats > 1 || follows_poll)) call.own = 0ns;
      if (!follows_poll) awaited.clear();
    } else if (role == call_role::async_copy && call.ops.count > 0) {
      const op_kind& copy = run_.recorded.op_kinds[graph_.ops[call.ops.first].kind];
      if (copy.way == direction::to_device && copy.bytes <= largest_inline_copy) awaited.clear();
    } else if (role == call_role::event_elapsed) {
      awaited.clear();
    }
    if (awaited.empty() && call.ops.count > 0 && call.own > 3 * graph_.launch_time)
      await_room(call, awaited);
    if (awaited.empty()) return;

    call.awaited = {static_cast<u32>(graph_.edges.size()), static_cast<u32>(awaited.size())};
    graph_.edges.insert(graph_.edges.end(), awaited.begin(), awaited.end());
    const nanos ready = end_of(awaited);
    const nanos unblocked = std::min(call.own, is_wait(role) ? usual_wait : graph_.launch_time);
    const bool works_after_wait = is_allocation(role) || role == call_role::teardown;
    call.tail = call.recorded.end - ready;
    if (ready + usual_tail > call.recorded.end - call.own + unblocked) {
      call.own = works_after_wait ? std::clamp(call.tail, unblocked, call.own) : unblocked;
    } else {
      call.tail = std::min(call.tail, works_after_wait ? call.own : usual_tail);
    }
  }

  // The launch returned when some earlier work had made room for it.
  void await_room(call_node& call, std::vector<u32>& awaited) const {
    const u32 own = call.ops.first;
    if (own < full_queue || graph_.ops[own - full_queue].recorded.end < call.recorded.start) return;
    const auto earlier = std::span(graph_.ops).first(own);
    const auto running = std::ranges::partition_point(
        earlier, [&](const op_node& op) { return op.recorded.end <= call.recorded.end; });
    if (running != earlier.begin() && running[-1].recorded.end > call.recorded.start)
      awaited.push_back(static_cast<u32>(running - earlier.begin() - 1));
  }

  const run_index& run_;
  const user_lines& lines_;
  const graph_request& request_;
  work_graph graph_;
  std::vector<nanos> starts_;  // of the slice's steps that are still to come, the last first
  std::vector<thread_spans> spans_;
  std::vector<std::vector<u32>> awaited_;                      // by call
  std::map<u32, std::vector<std::pair<nanos, u32>>> streams_;  // ops, and when they were submitted
  std::map<std::pair<u32, direction>, u32> last_user_;         // of a GPU, or of a copy engine
  nanos backlog_ends_ = -never;
  u32 last_on_lead_ = no_node;
  std::size_t first_unplaced_ = 0;
  path_id last_path_ = 0;
  bool is_open_call_ = false, is_closed_ = false, is_whole_ = true;
};

}  // namespace

std::optional<work_graph> graph_of(const run_index& run, const user_lines& lines,
                                   const graph_request& request) {
  graph_builder builder(run, lines, request);
  order_replay order(run, run.process_of(request.lead), false, &builder);
  const interval through_last{request.when.start, request.when.end + 1ns};
  run.slices.each(through_last, [&](const slice& rows) {
    if (builder.is_closed()) return;
    builder.add(rows);
    order.advance(rows, rows.span.clipped(through_last));
  });
  return std::move(builder).finish();
}

}  // namespace kerntime
