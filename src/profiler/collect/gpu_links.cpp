#include "collect/gpu_links.hpp"

namespace kerntime {
namespace {

// Where the clock's pairs stop coming, or it has been set back, these end the wait for them.
constexpr nanos longest_wait_for_clock = 200ms;
constexpr std::size_t most_arrivals_waiting = 8;

}  // namespace

void gpu_links::add(const spool::op& op) {
  arriving_.ops.push_back(row_of(op));
  arriving_.latest_end = std::max(arriving_.latest_end, op.end());
}

void gpu_links::add(const spool::overhead& overhead) {
  arriving_.overheads.push_back(overhead);
  arriving_.latest_end = std::max(arriving_.latest_end, overhead.end());
}

void gpu_links::add(const migration_row& migration) {
  arriving_.migrations.push_back(migration);
  arriving_.latest_end = std::max(arriving_.latest_end, migration.end());
}

void gpu_links::add(const spool::buffer_returned& returned) {
  returned_buffers_.push_back(returned.buffer);
}

void gpu_links::add(const spool::gpu& device) {
  devices.emplace_back(device).device = device_numbers_[device.device] = numbers_.assign(device);
}

u32 gpu_links::shared_kind(u32 own) {
  shared_kinds_.resize(kinds_.size());
  std::optional<u32>& shared = shared_kinds_[own];
  if (shared) return *shared;
  op_kind kind = kinds_[own];
  if (device_numbers_.contains(kind.device)) kind.device = device_numbers_[kind.device];
  if (kind.type == op_type::kernel && parent_kernels_.contains(kind.name))
    kind.way = direction::on_device;
  if (kind.type == op_type::kernel && local_bytes_.contains(kind.name))
    kind.local_bytes_and_one = local_bytes_[kind.name] + 1;
  return shared.emplace(out_.op(kind));
}

bool gpu_links::link(const op_row& op, thread_rows collected_thread::*into) {
  recent_calls::call* call = calls_.find(op.call);
  if (call == nullptr) return false;
  if (into == &collected_thread::settled) call->awaits_work = false;
  const nanos start = kinds_[op.kind].finished ? clock_.to_run(op.start, call->start) : call->start;
  (call->thread->*into)
      .ops.push_back(
          within_bounds(op_row{{start, clock_.length_of(op)}, shared_kind(op.kind), call->number}));
  return true;
}

void gpu_links::leave_unlinked(const op_row& op, thread_rows collected_thread::*into) {
  if (!kinds_[op.kind].finished) return;
  (threads_[0].*into)
      .ops.push_back(within_bounds(
          op_row{{clock_.to_run(op.start), clock_.length_of(op)}, shared_kind(op.kind), no_call}));
}

void gpu_links::hand_on(const arrival& rows) {
  for (const op_row& op : rows.ops) {
    if (op.call == 0) {
      leave_unlinked(op, &collected_thread::settled);
    } else if (!link(op, &collected_thread::settled)) {
      without_call_.push_back(op);
    }
  }
  for (const spool::overhead& overhead : rows.overheads) {
    const auto owner = threads_.find(overhead.tid);
    if (owner == threads_.end()) continue;
    owner->second.settled.spans.push_back(
        within_bounds(span_row{{clock_.to_run(overhead.start), overhead.duration}, overhead.type}));
  }
  for (migration_row migration : rows.migrations) {
    migration.start = clock_.to_run(migration.start);
    migrations.push_back(within_bounds(migration));
  }
}

bool gpu_links::settle(nanos now, const std::set<u32>& open_calls, bool has_backlog, bool is_last) {
  if (is_last) clock_.use_last_pair();
  if (arriving_.latest_end != -never) {
    arriving_.came = now;
    waiting_.push_back(std::exchange(arriving_, {}));
  }
  // Another thread spools the early ops, and may be read later than the one that took the buffer.
  for (const u32 buffer : returned_buffers_) early_ops_.erase(buffer);
  if (returned_buffers_.size() > 4096)
    returned_buffers_.erase(returned_buffers_.begin(), returned_buffers_.end() - 2048);

  bool changed = !without_call_.empty() || !long_without_call_.empty();
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const arrival& oldest = waiting_.front();
    if (!is_last && !clock_.has_passed(oldest.latest_end) &&
        now - oldest.came < longest_wait_for_clock && waiting_.size() <= most_arrivals_waiting)
      break;
    hand_on(oldest);
    changed = true;
  }

  // A call may be spooled just after its thread's block was read, so its work gets a second chance.
  const auto is_linked = [&](const op_row& op) { return link(op, &collected_thread::settled); };
  std::erase_if(without_call_, is_linked);
  std::erase_if(long_without_call_, is_linked);
  for (int round = 0; round < (is_last ? 2 : 1) && !has_backlog; ++round) {
    std::erase_if(long_without_call_, [&](const op_row& op) {
      if (open_calls.contains(op.call) && !is_last) return false;
      leave_unlinked(op, &collected_thread::settled);
      return true;
    });
    std::ranges::copy(std::exchange(without_call_, {}), std::back_inserter(long_without_call_));
  }
  calls_.forget_older_with_work();
  for (const spool::counted& launch : std::exchange(counted_, {}))
    out_.shared.counters.push_back({launch, shared_kind(kind_(launch.kind))});
  return changed;
}

void gpu_links::draft_held_work(const spool::op* stalled) {
  const auto draft = [&](const spool::op& op) {
    const op_row row = row_of(op);
    if (!link(row, &collected_thread::drafts)) leave_unlinked(row, &collected_thread::drafts);
  };
  for (const auto& [buffer, ops] : early_ops_) std::ranges::for_each(ops, draft);
  if (stalled != nullptr) draft(*stalled);
}

}  // namespace kerntime
