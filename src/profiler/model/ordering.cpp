#include "model/ordering.hpp"

#include "model/in_time_order.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_readings = 200'000;
constexpr nanos visible_block = 50us;

void extend(frontier& into, stream_position position) {
  const auto found = std::ranges::find(into, position.stream, &stream_position::stream);
  if (found == into.end()) {
    into.push_back(position);
  } else {
    found->submitted_until = std::max(found->submitted_until, position.submitted_until);
  }
}

}  // namespace

// Wherever CUDA's rules leave room, this assumes the order that would make a timer right.
class order_replay {
 public:
  order_replay(const run_index& run, const process_record& process, gpu_order& into)
      : run_(run), into_(into) {
    for (const stream_row& row : process.streams) {
      stream_state& state = stream(row.stream, row.context);
      state.type = row.type;
      if (row.type == stream_type::legacy_default) contexts_[row.context].legacy = &state;
    }
  }

  void replay(u32 thread_number, std::size_t index) {
    const thread_record& thread = run_.recorded.threads[thread_number];
    const call_row& call = thread.calls[index];
    const call_kind& kind = run_.kind(call);
    const call_role role = run_.role(call);
    if (role == call_role::event_elapsed) return read_events(thread_number, call);
    if (kind.status != 0 && !is_device_fault(kind.status)) return;
    switch (role) {
      using enum call_role;
      case device_wait:
        return wait_for_device(kind.context, call);
      case stream_wait:
      case stream_query:
        return kind.stream == 0 ? wait_for_device(kind.context, call)
                                : wait_for_stream(enqueue(kind.stream, kind.context), call);
      case event_wait:
      case event_query:
        return wait_for_event(call);
      case event_record:
        return record_event(thread_number, call);
      case stream_follows_event:
        return follow_event(call);
      case opaque_ordering:
        return into_.opaque_calls_.push_back(call.start);
      default:
        if (!thread.ops_of(index).empty()) return submit(thread, index);
        return wait_if_seen_waiting(call);
    }
  }

 private:
  struct stream_state {
    u32 id = 0;
    u32 context = 0;
    stream_type type = stream_type::unknown;
    frontier follows;  // its own work included; entries that the host has waited for drop out
    nanos ready{};     // when all of that ends
    work_ends ends;
    bool new_to_legacy = false;
    bool unwaited = false;
  };

  struct context_state {
    stream_state* legacy = nullptr;
    std::vector<stream_state*> new_to_legacy;
    std::vector<stream_state*> unwaited;
    nanos ready{};
  };

  stream_state& stream(u32 id, u32 context) {
    return streams_.try_emplace(id, stream_state{id, context, {}, {}, {}, {}, false, false})
        .first->second;
  }

  bool is_waited(stream_position position) {
    const auto& waits = into_.waits_[position.stream];
    return !waits.empty() && waits.back().submitted_until >= position.submitted_until;
  }

  void follow(stream_state& later, const frontier& earlier, nanos ready, work_ends ends) {
    for (const stream_position position : earlier) extend(later.follows, position);
    later.ready = std::max(later.ready, ready);
    later.ends = {std::max(later.ends.kernels, ends.kernels),
                  std::max(later.ends.copies, ends.copies)};
    if (later.follows.size() > 8)
      std::erase_if(later.follows, [&](stream_position p) { return is_waited(p); });
  }

  // The legacy default stream and the blocking streams of its context take turns.
  stream_state& enqueue(u32 id, u32 context) {
    stream_state& state = stream(id, context);
    context_state& shared = contexts_[state.context];
    if (&state == shared.legacy) {
      for (stream_state* other : shared.new_to_legacy) {
        follow(state, other->follows, other->ready, other->ends);
        other->new_to_legacy = false;
      }
      shared.new_to_legacy.clear();
    } else if (state.type != stream_type::non_blocking) {
      if (shared.legacy != nullptr)
        follow(state, shared.legacy->follows, shared.legacy->ready, shared.legacy->ends);
      if (!std::exchange(state.new_to_legacy, true)) shared.new_to_legacy.push_back(&state);
    }
    return state;
  }

  void wait_for(const frontier& positions, const call_row& call) {
    for (const stream_position position : positions) {
      if (is_waited(position)) continue;
      auto& waits = into_.waits_[position.stream];
      // Another thread's wait for less work may return later than this one.
      while (!waits.empty() && waits.back().returned > call.end()) waits.pop_back();
      waits.push_back({position.submitted_until, call.end()});
    }
  }

  // The frontier stays: while one thread waits, another may wait for the same work, and return
  // first.
  void wait_for(const stream_state& state, const call_row& call) { wait_for(state.follows, call); }

  void note_awaited(const call_row& call, work_ends ends) {
    if (call.duration >= shortest_wait && into_.opaque_calls_.empty())
      into_.awaited_.emplace_back(&call, ends);
  }

  void wait_for_stream(const stream_state& state, const call_row& call) {
    note_awaited(call, state.ends);
    wait_for(state, call);
  }

  void wait_for_device(u32 context, const call_row& call) {
    for (auto& [id, shared] : contexts_) {
      if (id != context && context != 0) continue;
      for (stream_state* state : shared.unwaited) {
        wait_for(*state, call);
        state->unwaited = false;
      }
      shared.unwaited.clear();
    }
  }

  void submit(const thread_record& thread, std::size_t index) {
    const call_row& call = thread.calls[index];
    for (const op_row& op : thread.ops_of(index)) {
      const op_kind& kind = run_.kind(op);
      stream_state& state = enqueue(into_.stream_of(thread, op), kind.context);
      context_state& shared = contexts_[state.context];
      const bool from_pageable = is_copy(run_.role(call)) && kind.memory == host_memory::pageable;
      if (from_pageable && state.ready <= call.end() + ordering_slack) wait_for(state, call);
      if (run_.role(call) == call_role::copy || from_pageable) note_awaited(call, state.ends);

      nanos& end = kind.type == op_type::kernel ? state.ends.kernels : state.ends.copies;
      end = std::max(end, kind.finished ? op.end() : never);
      extend(state.follows, {state.id, call.start});
      state.ready = std::max(state.ready, kind.finished ? op.end() : never);
      shared.ready = std::max(shared.ready, state.ready);
      if (!std::exchange(state.unwaited, true)) shared.unwaited.push_back(&state);
      if (waits_for_own_work(thread, call, op)) wait_for(state, call);
    }
  }

  bool waits_for_own_work(const thread_record& thread, const call_row& call,
                          const op_row& op) const {
    const op_kind& kind = run_.kind(op);
    const call_role role = run_.role(call);
    if (role == call_role::launch) return run_.info_of(thread).launches_block;
    if (!is_copy(role) || kind.memory == host_memory::none) return false;
    if (role == call_role::copy &&
        (kind.way == direction::to_host || kind.memory == host_memory::pinned))
      return true;
    if (role == call_role::async_copy && kind.memory != host_memory::pageable) return false;
    // From pageable memory, a copy returns once its last piece is staged, which is nearly its end.
    const nanos tail = role == call_role::copy ? visible_block : ordering_slack;
    return kind.finished && op.start <= call.end() + tail &&
           op.end() <= call.end() + std::max(tail, op.duration / 4) +
                           (role == call_role::copy ? 100us : 0us);
  }

  // cudaFree usually waits for the device, and other calls sometimes do. The timestamps tell.
  void wait_if_seen_waiting(const call_row& call) {
    const call_role role = run_.role(call);
    const bool usually =
        role == call_role::release || role == call_role::teardown || role == call_role::copy;
    if (!usually && (call.duration < visible_block || is_submission(role))) return;
    const u32 context = run_.kind(call).context;
    const nanos ready = contexts_[context].ready;
    if (ready <= call.end() + ordering_slack && (usually || ready - call.start > call.duration / 2))
      wait_for_device(context, call);
  }

  void record_event(u32 thread_number, const call_row& call) {
    const call_kind& kind = run_.kind(call);
    const process_index& process = run_.process_of(run_.recorded.threads[thread_number]);
    if (kind.stream == 0 || !process.captures.touching(call.when()).empty()) {
      events_.erase(kind.event);
      return;
    }
    const stream_state& state = enqueue(kind.stream, kind.context);
    events_[kind.event] = std::make_shared<event_mark>(
        event_mark{thread_number, kind.stack, kind.stream, call.when(),
                   std::max(state.ready, call.end()), state.follows, state.ends});
  }

  std::shared_ptr<const event_mark> mark_of(u32 event) const {
    const auto found = events_.find(event);
    return found == events_.end() ? nullptr : found->second;
  }

  void wait_for_event(const call_row& call) {
    const auto mark = mark_of(run_.kind(call).event);
    if (!mark) return into_.opaque_calls_.push_back(call.start);
    note_awaited(call, mark->ends);
    wait_for(mark->follows, call);
  }

  void follow_event(const call_row& call) {
    const call_kind& kind = run_.kind(call);
    const auto mark = mark_of(kind.event);
    if (mark && kind.stream != 0)
      return follow(enqueue(kind.stream, kind.context), mark->follows, mark->fires_at, mark->ends);
    into_.opaque_calls_.push_back(call.start);
  }

  void read_events(u32 thread_number, const call_row& call) {
    const call_kind& kind = run_.kind(call);
    event_reading reading{thread_number, &call, mark_of(kind.event), mark_of(kind.stop_event)};
    if (kind.status == 0 && reading.stop) wait_for(reading.stop->follows, call);
    // Reading the same pair again, as a loop that retries does, replaces a failed attempt.
    auto& readings = into_.readings_;
    for (auto earlier = readings.rbegin();
         earlier != readings.rend() && earlier - readings.rbegin() < 64; ++earlier) {
      if (earlier->start != reading.start || earlier->stop != reading.stop || !reading.stop)
        continue;
      if (run_.kind(*earlier->call).status != 0) *earlier = reading;
      return;
    }
    into_.readings_left_out_ |= readings.size() == most_readings;
    if (readings.size() < most_readings) readings.push_back(std::move(reading));
  }

  const run_index& run_;
  gpu_order& into_;
  std::unordered_map<u32, stream_state> streams_;
  std::unordered_map<u32, context_state> contexts_;
  std::unordered_map<u32, std::shared_ptr<const event_mark>> events_;
};

gpu_order::gpu_order(const run_index& run, const process_index& process) : run_(run) {
  const auto calls = [&](std::size_t i) -> auto& {
    return run.recorded.threads[process.threads[i]].calls;
  };
  order_replay replay(
      run, run.recorded.processes[static_cast<std::size_t>(&process - run.processes.data())],
      *this);
  in_time_order(
      process.threads.size(), [&](std::size_t t) { return calls(t).size(); },
      [&](std::size_t t, std::size_t i) { return calls(t)[i].start; },
      [&](std::size_t t, std::size_t i) { replay.replay(process.threads[t], i); });
}

u32 gpu_order::stream_of(const thread_record& thread, const op_row& op) const {
  // A graph's nodes run on streams of the driver's own, but are ordered as one piece of their
  // launch's.
  const u32 named = op.call == no_call ? 0 : run_.kind(thread.calls[op.call]).stream;
  return named != 0 ? named : run_.kind(op).stream;
}

nanos gpu_order::waited_at(const thread_record& thread, const op_row& op) const {
  const auto waits = waits_.find(stream_of(thread, op));
  if (waits == waits_.end()) return never;
  const auto first = std::ranges::lower_bound(waits->second, thread.submitted(op), {},
                                              &completed_wait::submitted_until);
  return first == waits->second.end() ? never : first->returned;
}

bool gpu_order::precedes(const thread_record& thread, const op_row& op,
                         const event_mark& mark) const {
  const auto found =
      std::ranges::find(mark.follows, stream_of(thread, op), &stream_position::stream);
  return (found != mark.follows.end() && found->submitted_until >= thread.submitted(op)) ||
         waited_at(thread, op) <= mark.call.end;
}

std::optional<work_ends> gpu_order::awaited_by(const call_row& call) const {
  auto at = std::ranges::partition_point(awaited_,
                                         [&](auto& one) { return one.first->start < call.start; });
  for (; at != awaited_.end() && at->first->start == call.start; ++at) {
    if (at->first == &call) return at->second;
  }
  return {};
}

bool gpu_order::has_opaque_call(interval window) const {
  const auto first = std::ranges::lower_bound(opaque_calls_, window.start);
  return first != opaque_calls_.end() && *first < window.end;
}

}  // namespace kerntime
