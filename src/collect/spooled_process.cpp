#include "collect/spooled_process.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.hpp"
#include "recording/call_roles.hpp"

namespace kerntime {
namespace {

std::string text_of(const auto& characters) {
  return {characters.data(), strnlen(characters.data(), characters.size())};
}

class entry_sink {
 public:
  entry_sink(spooled_process& into, const spool::control& control, shared_tables& tables)
      : into_(into), control_(control), tables_(tables) {}

  void read_block(const spool::slot& slot) {
    tid_ = slot.block.tid;
    thread_ = &into_.threads[tid_];
    byte_reader in({slot.data.data(), std::min<std::size_t>(slot.block.size, slot.data.size())});
    const auto visit = [&]<class Entry>(const Entry& entry) { add(entry); };
    while (in.ok() && in.remaining() > 0) spool::decode(in.varint(), in, visit);
  }

  void read_leftovers(const spool::slot& slot) {
    tid_ = slot.block.tid;
    thread_ = &into_.threads[tid_];
    into_.process.info.reads_left_out += slot.reads_left_out;
    into_.process.info.lines_left_out += slot.lines_left_out;
    for (const spool::unfinished_line& line : slot.lines) {
      const std::size_t size = std::min<std::size_t>(line.size, line.characters.size());
      if (line.last_digit_at > 0ns)
        add(spool::line{line.last_digit_at, {line.characters.data(), size}});
    }
    // If the process went on to exit, the driver's start failed at some unknown time.
    if (slot.open_startup > 0ns && into_.process.info.ended != ending::exited) {
      thread_->spans.push_back({{slot.open_startup, never}, span_type::startup});
      into_.process.info.cuda = cuda_state::traced;
    }
    if (slot.open_call > 0ns) {
      call_kind kind;
      kind.name = call_name(slot.open_call_name);
      kind.status = status_never_returned;
      thread_->calls.push_back({{slot.open_call, never}, tables_.call(kind), 0});
      seen(slot.open_call);
    }
  }

 private:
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
    into_.ops.push_back({{op.start, op.duration}, tables_.op(op.kind), op.correlation});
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
    into_.process.lines.push_back({line.start, tables_.string(std::string(line.characters))});
    seen(line.start);
  }

  void add(device_row device) {
    device.name = names_[device.name];
    into_.process.devices.push_back(device);
  }

  void add(const spool::overhead& overhead) { into_.overheads.push_back(overhead); }
  void add(const spool::clock_pair& pair) { into_.clocks.push_back(pair); }
  void add(const span_row& span) { thread_->spans.push_back(span); }
  void add(const elapsed_row& elapsed) { thread_->elapsed.push_back(elapsed); }
  void add(const migration_row& migration) { into_.process.migrations.push_back(migration); }
  void add(const stream_row& stream) { into_.process.streams.push_back(stream); }

  spooled_process& into_;
  const spool::control& control_;
  shared_tables& tables_;
  u32 tid_ = 0;
  thread_record* thread_ = nullptr;
  std::unordered_map<u32, string_id> names_;
  std::unordered_map<u32, string_id> call_names_;
  std::unordered_map<u32, stack_id> stacks_;
  std::unordered_map<u64, u32> events_;
};

template <class Part>
bool read_part(const descriptor& live, std::size_t index, Part& part) {
  const auto offset = static_cast<off_t>(index * spool::part_bytes);
  return pread(live.number(), static_cast<void*>(&part), sizeof part, offset) == sizeof part;
}

// Returns, by slot, the sequence number that its next block would have.
std::map<u32, u32> read_data_file(const std::filesystem::path& path, spool::slot& scratch,
                                  entry_sink& sink) {
  std::map<u32, u32> next_sequence;
  const descriptor data(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  spool::block_header& block = scratch.block;
  while (data && read_fully(data, &block, sizeof block, path) == sizeof block &&
         block.size <= scratch.data.size() &&
         read_fully(data, scratch.data.data(), block.size, path) == block.size) {
    next_sequence[block.slot] = block.sequence + 1;
    sink.read_block(scratch);
  }
  return next_sequence;
}

}  // namespace

std::optional<spooled_process> read_spool(const std::filesystem::path& live_file,
                                          const spool::control& control, shared_tables& tables) {
  const descriptor live(open(live_file.c_str(), O_RDONLY | O_CLOEXEC));
  const auto header = std::make_unique<spool::process_header>();
  if (!live || !read_part(live, 0, *header) || !header->ready) return {};

  spooled_process spooled;
  spooled.process.info = header->info;
  spooled.process.info.program = tables.string(text_of(header->program));
  spooled.process.info.cuda_detail = tables.string(text_of(header->cuda_detail));
  spooled.driver_requested = header->driver_requested;
  spooled.blind_from = header->blind_from;

  entry_sink sink(spooled, control, tables);
  const auto slot = std::make_unique<spool::slot>();
  auto next_sequence =
      read_data_file(std::filesystem::path(live_file).replace_extension(".data"), *slot, sink);
  for (u32 index = 0; read_part(live, index + 1, *slot); ++index) {
    if (slot->block.sequence >= next_sequence[index]) sink.read_block(*slot);
    sink.read_leftovers(*slot);
  }
  return spooled;
}

}  // namespace kerntime
