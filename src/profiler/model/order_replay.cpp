#include "model/order_replay.hpp"

#include <bit>

#include "base/strings.hpp"
#include "model/in_time_order.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_readings = 200'000;
constexpr nanos visible_block = 50us;

void extend(frontier& into, stream_position position) {
  for (stream_position& known : into) {
    if (known.stream != position.stream) continue;
    known.submitted_until = std::max(known.submitted_until, position.submitted_until);
    return;
  }
  into.push_back(position);
}

nanos elapsed_value(const thread_rows& thread, const call_row& call) {
  const std::size_t index = first_from(thread.elapsed, call.start);
  if (index == thread.elapsed.size() || thread.elapsed[index].start != call.start) return 0ns;
  const double milliseconds = std::bit_cast<float>(thread.elapsed[index].milliseconds_bits);
  return std::abs(milliseconds) < 1e7 ? rounded_nanos(milliseconds * 1e6) : 0ns;
}

}  // namespace

void order_replay::advance(const slice& rows, interval span) {
  const std::vector<stream_row>& streams = run_.recorded.processes[process_].streams;
  for (const stream_row& row :
       std::span(streams).subspan(std::exchange(streams_known_, streams.size()))) {
    stream_state& state = stream(row.stream, row.context);
    state.type = row.type;
    if (row.type == stream_type::legacy_default) contexts_[row.context].legacy = &state;
  }
  captures_ = capture_tracker_.advance(run_, rows, process_);
  std::erase_if(awaited_, [&](const awaited_work& one) { return one.call.end <= span.start; });

  const std::vector<u32>& threads = run_.threads_of(process_);
  std::vector<std::span<const call_row>> calls;
  calls.reserve(threads.size());
  for (const u32 t : threads) calls.push_back(starting_in(rows.threads[t].calls, span));
  const std::size_t readings_before = order_.readings_.size();
  in_time_order(
      threads.size(), [&](std::size_t t) { return calls[t].size(); },
      [&](std::size_t t, std::size_t i) { return calls[t][i].start; },
      [&](std::size_t t, std::size_t i) {
        const thread_rows& thread = rows.threads[thread_ = threads[t]];
        replay(thread, static_cast<std::size_t>(&calls[t][i] - thread.calls.data()));
      });
  forget_what_no_timer_needs(span, timers_ends_in(span, readings_before));
}

void order_replay::replay(const thread_rows& thread, std::size_t index) {
  const call_row& call = thread.calls[index];
  const call_kind& kind = run_.kind(call);
  const call_role role = run_.role(call);
  if (told_ != nullptr) told_->begins(thread, call);
  if (role == call_role::event_elapsed) return read_events(thread, call);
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
      return record_event(call);
    case stream_follows_event:
      return follow_event(call);
    case opaque_ordering:
      return order_.opaque_calls_.push_back(call.start);
    default:
      if (!thread.ops_of(index).empty()) return submit(thread, index);
      return wait_if_seen_waiting(call);
  }
}

order_replay::stream_state& order_replay::stream(u32 id, u32 context) {
  if (last_stream_ != nullptr && last_stream_->id == id) return *last_stream_;
  const auto [found, is_new] = streams_.try_emplace(id);
  if (is_new)
    std::tie(found->second.id, found->second.context) = std::pair(id, &contexts_[context]);
  return *(last_stream_ = &found->second);
}

bool order_replay::is_waited(stream_position position) {
  const auto& waits = order_.waits_[position.stream];
  return !waits.empty() && waits.back().submitted_until >= position.submitted_until;
}

void order_replay::follow(stream_state& later, const frontier& positions, nanos ready,
                          work_ends ends) {
  earlier_work& own = later.follows;
  for (const stream_position position : positions) extend(own.positions, position);
  own.ready = std::max(own.ready, ready);
  own.ends = {std::max(own.ends.kernels, ends.kernels), std::max(own.ends.copies, ends.copies)};
  if (own.positions.size() > 8)
    std::erase_if(own.positions, [&](stream_position p) { return is_waited(p); });
}

void order_replay::follow(stream_state& later, const stream_state& earlier) {
  follow(later, earlier.follows.positions, earlier.follows.ready, earlier.follows.ends);
}

// The legacy default stream and the blocking streams of its context take turns.
order_replay::stream_state& order_replay::enqueue(u32 id, u32 context) {
  stream_state& state = stream(id, context);
  context_state& shared = *state.context;
  if (&state == shared.legacy) {
    for (stream_state* other : shared.new_to_legacy) {
      if (other != &state) follow(state, *other);
      other->new_to_legacy = false;
    }
    shared.new_to_legacy.clear();
  } else if (state.type != stream_type::non_blocking) {
    if (shared.legacy != nullptr) follow(state, *shared.legacy);
    if (!std::exchange(state.new_to_legacy, true)) shared.new_to_legacy.push_back(&state);
  }
  return state;
}

// The positions stay with their stream: while one thread waits, another may wait for the same work,
// and return first.
void order_replay::wait_for(const frontier& positions, const call_row& call) {
  if (told_ != nullptr) told_->waits_for(positions);
  for (const stream_position position : positions) {
    if (is_waited(position)) continue;
    auto& waits = order_.waits_[position.stream];
    // Another thread's wait for less work may return later than this one.
    while (!waits.empty() && waits.back().returned > call.end()) waits.pop_back();
    waits.push_back({position.submitted_until, call.end(), thread_});
  }
}

void order_replay::note_awaited(const call_row& call, work_ends ends) {
  if (call.duration >= shortest_wait && order_.opaque_calls_.empty())
    awaited_.push_back({call.when(), thread_, ends});
}

void order_replay::wait_for_stream(const stream_state& state, const call_row& call) {
  note_awaited(call, state.follows.ends);
  wait_for(state.follows.positions, call);
}

// A wait for a primary context covers its green contexts too, and some calls name the context to
// wait for. Neither is recorded, so the timestamps must agree.
void order_replay::wait_for_device(u32 context, const call_row& call) {
  const std::optional<u32> device = contexts_[context].device;
  for (auto& [id, shared] : contexts_) {
    if (shared.unwaited.empty()) continue;
    if (id != context && context != 0) {
      const bool could_cover = !device || device == shared.device ||
                               contains(run_.string(run_.kind(call).name), "CtxSynchronize");
      if (!could_cover || shared.ready > call.end() + ordering_slack) continue;
    }
    for (stream_state* state : shared.unwaited) {
      wait_for(state->follows.positions, call);
      state->unwaited = false;
    }
    shared.unwaited.clear();
  }
}

void order_replay::submit(const thread_rows& thread, std::size_t index) {
  const call_row& call = thread.calls[index];
  for (const op_row& op : thread.ops_of(index)) {
    const op_kind& kind = run_.kind(op);
    const stream_position position = run_.position_of(thread, op);
    stream_state& state = enqueue(position.stream, kind.context);
    earlier_work& follows = state.follows;
    const bool from_pageable = is_copy(run_.role(call)) && kind.memory == host_memory::pageable;
    if (from_pageable && follows.ready <= call.end() + ordering_slack)
      wait_for(follows.positions, call);
    if (run_.role(call) == call_role::copy || from_pageable) note_awaited(call, follows.ends);

    if (told_ != nullptr) told_->submits(thread, op, follows.positions);
    const nanos ends_at = kind.finished ? op.end() : never;
    nanos& end = kind.type == op_type::kernel ? follows.ends.kernels : follows.ends.copies;
    end = std::max(end, ends_at);
    extend(follows.positions, position);
    follows.ready = std::max(follows.ready, ends_at);
    state.context->ready = std::max(state.context->ready, follows.ready);
    state.context->device = kind.device;
    if (!std::exchange(state.unwaited, true)) state.context->unwaited.push_back(&state);
    if (waits_for_own_work(call, op)) wait_for(follows.positions, call);
  }
}

bool order_replay::waits_for_own_work(const call_row& call, const op_row& op) const {
  const op_kind& kind = run_.kind(op);
  const call_role role = run_.role(call);
  if (role == call_role::launch) return run_.recorded.processes[process_].info.launches_block;
  if (!is_copy(role) || kind.memory == host_memory::none) return false;
  if (role == call_role::copy &&
      (kind.way == direction::to_host || kind.memory == host_memory::pinned))
    return true;
  if (role == call_role::async_copy && kind.memory != host_memory::pageable) return false;
  // From pageable memory, a copy returns once its last piece is staged, which is nearly its end.
  const nanos tail = role == call_role::copy ? visible_block : ordering_slack;
  return kind.finished && op.start <= call.end() + tail &&
         op.end() <=
             call.end() + std::max(tail, op.duration / 4) + (role == call_role::copy ? 100us : 0us);
}

// cudaFree usually waits for the device, and other calls sometimes do. The timestamps tell.
void order_replay::wait_if_seen_waiting(const call_row& call) {
  const call_role role = run_.role(call);
  const bool usually = usually_drains_device(role) || role == call_role::copy;
  if (!usually && (call.duration < visible_block || is_submission(role))) return;
  const u32 context = run_.kind(call).context;
  const nanos ready = contexts_[context].ready;
  if (ready <= call.end() + ordering_slack && (usually || ready - call.start > call.duration / 2))
    wait_for_device(context, call);
}

void order_replay::record_event(const call_row& call) {
  const call_kind& kind = run_.kind(call);
  if (kind.stream == 0 || !captures_.touching(call.when()).empty()) {
    events_.erase(kind.event);
    return;
  }
  const earlier_work& follows = enqueue(kind.stream, kind.context).follows;
  events_[kind.event] = std::make_shared<event_mark>(
      event_mark{thread_, kind.stack, kind.stream, call.when(), std::max(follows.ready, call.end()),
                 follows.positions, follows.ends});
}

std::shared_ptr<const event_mark> order_replay::mark_of(u32 event) const {
  const auto found = events_.find(event);
  return found == events_.end() ? nullptr : found->second;
}

void order_replay::wait_for_event(const call_row& call) {
  const auto mark = mark_of(run_.kind(call).event);
  if (!mark) return order_.opaque_calls_.push_back(call.start);
  note_awaited(call, mark->ends);
  wait_for(mark->follows, call);
}

void order_replay::follow_event(const call_row& call) {
  const call_kind& kind = run_.kind(call);
  const auto mark = mark_of(kind.event);
  if (!mark || kind.stream == 0) return order_.opaque_calls_.push_back(call.start);
  stream_state& state = enqueue(kind.stream, kind.context);
  follow(state, mark->follows, mark->fires_at, mark->ends);
  // The event may be another GPU's, whose work a wait for this one then covers.
  if (!std::exchange(state.unwaited, true)) state.context->unwaited.push_back(&state);
}

void order_replay::read_events(const thread_rows& thread, const call_row& call) {
  const call_kind& kind = run_.kind(call);
  event_reading reading{thread_, call, elapsed_value(thread, call), mark_of(kind.event),
                        mark_of(kind.stop_event)};
  if (kind.status == 0 && reading.stop) wait_for(reading.stop->follows, call);
  if (!for_timers_) return;
  reading.races_stop = reading.stop && &call != thread.calls.data() &&
                       std::prev(&call)->when() == reading.stop->call &&
                       call.start - reading.stop->call.end < 100us;
  // Reading the same pair again, as a loop that retries does, replaces a failed attempt.
  auto& readings = order_.readings_;
  for (auto earlier = readings.rbegin();
       earlier != readings.rend() && earlier - readings.rbegin() < 64; ++earlier) {
    if (earlier->start != reading.start || earlier->stop != reading.stop || !reading.stop) continue;
    if (run_.kind(earlier->call).status != 0) *earlier = reading;
    return;
  }
  order_.readings_left_out_ |= readings.size() == most_readings;
  if (readings.size() < most_readings) readings.push_back(std::move(reading));
}

// The moments, in order, at which a timer may start or stop, and the span's own ends.
std::vector<nanos> order_replay::timers_ends_in(interval span,
                                                std::size_t first_new_reading) const {
  if (!for_timers_) return {span.end};
  std::vector<nanos> ends{span.start, span.end};
  const auto add_mark = [&](const std::shared_ptr<const event_mark>& mark) {
    if (mark && mark->call.start >= span.start)
      ends.insert(ends.end(), {mark->call.start, mark->call.end});
  };
  for (const u32 t : run_.threads_of(process_)) {
    for (const read_row& read : starting_in(run_.recorded.threads[t].reads, span))
      ends.push_back(read.start);
  }
  for (const auto& [event, mark] : events_) add_mark(mark);
  for (const event_reading& reading : std::span(order_.readings_).subspan(first_new_reading)) {
    add_mark(reading.start);
    add_mark(reading.stop);
  }
  std::ranges::sort(ends);
  return ends;
}

void order_replay::forget_what_no_timer_needs(interval span, const std::vector<nanos>& ends) {
  const auto has_end_in = [&](nanos first, nanos last) {
    const auto found = std::ranges::lower_bound(ends, first);
    return found != ends.end() && *found <= last;
  };
  // A wait matters if it is the last before an end, or covers work that was in flight at one.
  for (auto& [id, waits] : order_.waits_) {
    const auto first_new =
        std::ranges::lower_bound(waits, span.start, {}, &completed_wait::returned);
    auto kept = for_timers_ ? first_new : waits.begin();
    nanos earlier_work_until = kept == waits.begin() ? 0ns : kept[-1].submitted_until;
    for (auto wait = kept; wait != waits.end(); ++wait) {
      const nanos from = std::exchange(earlier_work_until, wait->submitted_until);
      if (wait + 1 == waits.end() || has_end_in(from, wait[1].returned)) *kept++ = *wait;
    }
    waits.erase(kept, waits.end());
  }
  std::vector<nanos>& opaque = order_.opaque_calls_;
  opaque.erase(std::unique(std::ranges::lower_bound(opaque, span.start), opaque.end(),
                           [&](nanos kept, nanos next) { return !has_end_in(kept, next); }),
               opaque.end());
}

}  // namespace kerntime
