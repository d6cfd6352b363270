#include "collect/process_entries.hpp"

#include "cuda/call_roles.hpp"

namespace kerntime {

void process_entries::take(u32& tid, std::string_view entries) {
  add(spool::owner{tid});
  byte_reader in(entries);
  const auto visit = [&](const auto& entry) { add(entry); };
  while (in.ok() && in.remaining() > 0) spool::decode(in.varint(), in, visit);
  tid = tid_;
}

const process_entries::call_description& process_entries::described_call(u32 id) {
  const auto [known, is_new] = calls_.try_emplace(id);
  if (is_new) {
    const std::string plain(plain_call_name(shared_.out.shared.strings[name(id)]));
    known->second = {shared_.out.string(plain), is_submission(role_of(plain))};
  }
  return known->second;
}

stack_id process_entries::stack(u32 id, nanos seen_at) {
  if (id == 0) return 0;
  spooled_stack& found = stacks_[id];
  if (!found.frames.empty()) {
    // An interpreter's own frames say nothing of the script.
    found.named =
        shared_.frames.stack_of(found.named, std::exchange(found.frames, {}),
                                interpreter_ ? 0ns : shared_.control.realtime_origin + seen_at);
  }
  return found.named;
}

u32 process_entries::event_id(u64 handle) {
  return handle == 0 ? 0 : events_.try_emplace(handle, events_.size() + 1).first->second;
}

void process_entries::add(const spool::owner& owner) {
  tid_ = owner.tid;
  thread_ = &threads[tid_];
}

void process_entries::add(const spool::name& name) {
  names_[name.id] = shared_.out.string(std::string(name.characters));
  calls_.erase(name.id);  // a thread's status may have named it before this entry was read
}

void process_entries::add(const spool::frame& frame) {
  const string_id module = name(frame.module);
  stacks_[frame.stack].frames.push_back(
      {module != 0 ? module : program_, frame.offset, frame.build});
}

void process_entries::add(const spool::script_frame& frame) {
  stack_id& stack = stacks_[frame.stack].named;
  const string_id file = name(frame.file);
  stack = shared_.out.frame(
      {stack, file, frame.offset, name(frame.function), file, frame.line, language::python});
}

void process_entries::add(const spool::call& call) {
  const call_description described = described_call(call.name);
  const call_kind kind{described.name,
                       call.status,
                       call.context,
                       call.stream,
                       event_id(call.event),
                       event_id(call.stop_event),
                       stack(call.stack, call.start),
                       call.repeats};
  call_row row = within_bounds(call_row{{call.start, call.duration}, shared_.out.call(kind), 0});
  if (const nanos overlap = thread_->last_call.end - row.start; overlap > 0ns) {
    row.start += overlap;
    row.duration = std::max(row.duration - overlap, 0ns);
  }
  thread_->settled.calls.push_back(row);
  thread_->last_call = row.when();
  const u32 number = thread_->calls_made++;
  if (call.correlation != 0) {
    links.add(recent_calls::call{thread_, row.start, number, call.correlation,
                                 described.submits && call.status == 0});
  }
  seen(row.end());
  last_timing = std::max(last_timing, row.start);
}

void process_entries::add(spool::op op) {
  op.kind.name = name(op.kind.name);
  links.add(op);
}

void process_entries::add(spool::early_op early) {
  early.work.kind.name = name(early.work.kind.name);
  links.add(early);
}

void process_entries::add(spool::mark mark) {
  using spool::mark_type;
  mark = within_bounds(mark);
  mark.name = name(mark.name);
  seen(mark.start);
  if (mark.type == mark_type::thread_end) {
    thread_->end = mark.start;
  } else if (mark.type >= mark_type::profiler_start) {
    profiler_marks.insert(
        std::ranges::upper_bound(profiler_marks, mark.start, {}, &spool::mark::start), mark);
  }
  ranges.add(tid_, mark);
}

void process_entries::add(read_row read) {
  read = within_bounds(read);
  read.value =
      nanos(to_word(spool::predicted_value(shared_.control, read)) + unzigzag(to_word(read.value)));
  read.stack = stack(read.stack, read.start);
  thread_->reads.push_back(read);
  seen(read.start);
  // A timer takes two reads. An interpreter reads clocks for itself, so its timers show only in
  // what it prints.
  const nanos earlier = std::exchange(thread_->last_read, read.start);
  if (!interpreter_) last_timing = std::max(last_timing, earlier);
}

void process_entries::add(const spool::line& line) {
  std::string kept = tables_.follow(line.characters);
  if (line.start == 0ns) return;  // it could only be a heading
  const nanos moment = within_bounds(line).start;
  lines.emplace_back(moment, std::move(kept));
  seen(moment);
  last_timing = std::max(last_timing, moment);
}

void process_entries::add(spool::gpu device) {
  device.name = name(device.name);
  links.add(device);
}

}  // namespace kerntime
