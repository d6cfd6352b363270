#include "collect/spooled_process.hpp"

#include <unistd.h>

#include <set>

#include "collect/device_numbers.hpp"
#include "cuda/call_roles.hpp"

namespace kerntime {
namespace {

std::string text_of(const auto& characters) {
  return {characters.data(), strnlen(characters.data(), characters.size())};
}

class entry_sink {
 public:
  entry_sink(const spool::process_header& header, const spool::control& control, nanos wall,
             shared_tables& tables)
      : control_(control), wall_(wall), tables_(tables), stalled_(header.stalled) {
    into_.process.info = header.info;
    into_.process.info.program = tables.string(text_of(header.program));
    into_.process.info.cuda_detail = tables.string(text_of(header.cuda_detail));
    into_.task_name = text_of(header.task_name);
    into_.driver_requested = header.driver_requested;
    into_.blind_from = header.blind_from;
  }

  void read(const spool::block& block) {
    add(spool::owner{0});
    byte_reader in({block.data.data(), std::min<std::size_t>(block.size, block.data.size())});
    const auto visit = [&]<class Entry>(const Entry& entry) { add(entry); };
    while (in.ok() && in.remaining() > 0) spool::decode(in.varint(), in, visit);
  }

  void read(const spool::thread_status& status) { statuses_.push_back(status); }

  spooled_process finish(device_numbers& numbers) && {
    for (const spool::thread_status& status : statuses_) read_leftovers(status);
    for (const auto& [buffer, ops] : early_ops_) {
      if (returned_buffers_.contains(buffer)) continue;
      for (const spool::op& op : ops) add(op);
    }
    if (stalled_.correlation != 0 && !into_.process.info.gpu_flushed)
      add(spool::op{{}, stalled_.correlation, stalled_.kind});
    settle_op_kinds(numbers);
    return std::move(into_);
  }

 private:
  // What is known of a kind of op may be spooled after the op, by another thread.
  void settle_op_kinds(device_numbers& numbers) {
    const std::map<u32, u32> renumbered = numbers.assign(devices_);
    const auto number_of = [&](u32 own) {
      return renumbered.contains(own) ? renumbered.at(own) : own;
    };
    for (const spool::gpu& device : devices_)
      into_.process.devices.push_back(
          {number_of(device.device), device.name, device.multiprocessors});
    std::vector<u32> shared_kinds;
    for (op_kind kind : op_kinds_) {
      kind.device = number_of(kind.device);
      if (kind.type == op_type::kernel && parent_kernels_.contains(kind.name))
        kind.way = direction::on_device;
      shared_kinds.push_back(tables_.op(kind));
    }
    for (op_row& op : into_.ops) op.kind = shared_kinds[op.kind];
  }

  void read_leftovers(const spool::thread_status& status) {
    add(spool::owner{status.tid});
    into_.process.info.reads_left_out += status.reads_left_out;
    into_.process.info.lines_left_out += status.lines_left_out;
    into_.has_unfollowed_reads |= status.has_unfollowed_reads;
    for (const spool::unfinished_line& line : status.lines) {
      const std::size_t size = std::min<std::size_t>(line.size, line.characters.size());
      if (line.last_digit_at > 0ns)
        add(spool::line{line.last_digit_at, {line.characters.data(), size}});
    }
    // If the process went on to exit, the driver's start failed at some unknown time.
    if (status.open_startup > 0ns && into_.process.info.ended != ending::exited) {
      thread_->spans.push_back({{status.open_startup, never}, span_type::startup});
      into_.process.info.cuda = cuda_state::traced;
    }
    // In a process that is running, the call may have ended since its status was read.
    if (status.open_call > 0ns &&
        (thread_->calls.empty() || thread_->calls.back().start < status.open_call)) {
      call_kind kind;
      kind.name = call_name(status.open_call_name);
      kind.status = status_never_returned;
      thread_->calls.push_back({{status.open_call, never}, tables_.call(kind), 0});
      seen(status.open_call);
    }
  }

  void seen(nanos moment) { into_.last_record = std::max(into_.last_record, moment); }

  string_id call_name(u32 id) {
    const auto [known, added] = call_names_.try_emplace(id);
    if (added)
      known->second =
          tables_.string(std::string(plain_call_name(tables_.recorded.strings[names_[id]])));
    return known->second;
  }

  u32 event_id(u64 handle) {
    return handle == 0 ? 0 : events_.try_emplace(handle, events_.size() + 1).first->second;
  }

  void add(const spool::name& name) {
    names_[name.id] = tables_.string(std::string(name.characters));
  }

  void add(const spool::frame& frame) {
    const string_id module = names_[frame.module];
    stack_id& stack = stacks_[frame.stack];
    stack = tables_.frame({stack, module != 0 ? module : into_.process.info.program, frame.offset});
  }

  void add(const spool::call& call) {
    const call_kind kind{call_name(call.name),
                         call.status,
                         call.context,
                         call.stream,
                         event_id(call.event),
                         event_id(call.stop_event),
                         call.stack != 0 ? stacks_[call.stack] : 0,
                         call.repeats};
    thread_->calls.push_back({{call.start, call.duration}, tables_.call(kind), call.correlation});
    seen(call.end());
  }

  void add(spool::op op) {
    op.kind.name = names_[op.kind.name];
    into_.ops.push_back({{op.start, op.duration}, op_kind_(op.kind), op.correlation});
  }

  void add(spool::mark mark) {
    mark.name = names_[mark.name];
    into_.marks.emplace_back(tid_, mark);
    seen(mark.start);
  }

  void add(read_row read) {
    read.value = spool::predicted_value(control_, read) + nanos(unzigzag(to_word(read.value)));
    read.stack = stacks_[read.stack];
    thread_->reads.push_back(read);
    seen(read.start);
  }

  void add(const spool::line& line) {
    into_.printed_later |= line.start > wall_;
    if (line.start > wall_) return;
    into_.process.lines.push_back({line.start, tables_.string(std::string(line.characters))});
    seen(line.start);
  }

  void add(spool::gpu device) {
    device.name = names_[device.name];
    devices_.push_back(device);
  }

  void add(const spool::owner& owner) {
    tid_ = owner.tid;
    thread_ = &into_.threads[tid_];
  }

  void add(const spool::buffer_returned& returned) {
    returned_buffers_.insert(returned.buffer);
    early_ops_.erase(returned.buffer);
  }

  void add(const spool::early_op& early) { early_ops_[early.buffer].push_back(early.work); }
  void add(const spool::parent_kernel& kernel) { parent_kernels_.insert(names_[kernel.name]); }
  void add(const spool::overhead& overhead) { into_.overheads.push_back(overhead); }
  void add(const spool::clock_pair& pair) { into_.clocks.push_back(pair); }
  void add(const span_row& span) { thread_->spans.push_back(span); }
  void add(const elapsed_row& elapsed) { thread_->elapsed.push_back(elapsed); }
  void add(const migration_row& migration) { into_.process.migrations.push_back(migration); }
  void add(const stream_row& stream) { into_.process.streams.push_back(stream); }

  spooled_process into_;
  const spool::control& control_;
  nanos wall_;
  shared_tables& tables_;
  u32 tid_ = 0;
  thread_record* thread_ = nullptr;
  std::unordered_map<u32, string_id> names_;
  std::unordered_map<u32, string_id> call_names_;
  std::unordered_map<u32, stack_id> stacks_;
  std::unordered_map<u64, u32> events_;
  std::vector<op_kind> op_kinds_;
  interner<op_kind> op_kind_{op_kinds_};
  std::vector<spool::gpu> devices_;
  std::vector<spool::thread_status> statuses_;
  std::set<string_id> parent_kernels_;
  std::map<u32, std::vector<spool::op>> early_ops_;  // by buffer
  std::set<u32> returned_buffers_;
  spool::stalled_kernel stalled_;
};

// Zeros where the file has none.
template <class Part>
Part part_at(const descriptor& records, u64 offset) {
  Part part{};
  if (pread(records.number(), static_cast<void*>(&part), sizeof part, static_cast<off_t>(offset)) !=
      sizeof part)
    part = {};
  return part;
}

void each_part(const descriptor& records, const spool::control& control, auto visit) {
  for (u64 offset = control.page_bytes, end = control.bytes_used; offset < end;) {
    const auto part = part_at<spool::part_header>(records, offset);
    visit(part, offset);
    offset += std::max<u64>(part.bytes, control.page_bytes);
  }
}

}  // namespace

std::vector<u32> pids_without_an_end(const descriptor& records, const spool::control& control) {
  std::vector<u32> pids;
  each_part(records, control, [&](const spool::part_header& part, u64 offset) {
    if (part.type != spool::part_type::process) return;
    const process_row info = part_at<spool::process_header>(records, offset).info;
    if (info.ended != ending::exited && info.cuda != cuda_state::traced) pids.push_back(info.pid);
  });
  return pids;
}

std::vector<spooled_process> read_spool(const descriptor& records, const spool::control& control,
                                        nanos wall, shared_tables& tables) {
  std::map<u32, entry_sink> sinks;
  each_part(records, control, [&](const spool::part_header& part, u64 offset) {
    const auto sink = sinks.find(part.process);
    if (part.type == spool::part_type::process) {
      const auto header = part_at<spool::process_header>(records, offset);
      if (header.info.pid != 0) sinks.try_emplace(part.process, header, control, wall, tables);
    } else if (part.type == spool::part_type::thread && sink != sinks.end()) {
      sink->second.read(part_at<spool::thread_status>(records, offset));
    } else if (part.type == spool::part_type::block && sink != sinks.end()) {
      sink->second.read(part_at<spool::block>(records, offset));
    }
  });
  device_numbers numbers;
  std::vector<spooled_process> processes;
  while (!sinks.empty())
    processes.push_back(std::move(sinks.extract(sinks.begin()).mapped()).finish(numbers));
  return processes;
}

}  // namespace kerntime
