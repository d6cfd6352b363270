#pragma once

#include <cstring>
#include <string_view>
#include <variant>

#include "recording/varint.hpp"

// What a thread writes to its blocks: a tag, then the fields. Times on CUPTI's clock count from
// control::realtime_origin, all others from control::monotonic_origin.
namespace kerntime::spool {

inline constexpr std::size_t max_text_bytes = 8000;

// The entries that follow in this block are this thread's.
struct owner {
  u32 tid;

  static auto fields(auto& r) { return std::tie(r.tid); }
};

// Name and stack ids are unique within a process, and each thread defines those that it uses.
struct name {
  u32 id;
  std::string_view characters;

  static auto fields(auto& r) { return std::tie(r.id, r.characters); }
};

// A stack's frames come outermost first.
struct frame {
  u32 stack;
  u32 module;
  u64 offset;
  u64 build;  // the front of the module's build id, or 0

  static auto fields(auto& r) { return std::tie(r.stack, r.module, r.offset, r.build); }
};

// These come before the same stack's native frames.
struct script_frame {
  u32 stack;
  u32 file;
  u32 function;
  u32 offset;
  u32 line;

  static auto fields(auto& r) { return std::tie(r.stack, r.file, r.function, r.offset, r.line); }
};

struct call : timed {
  u32 name = 0;
  u32 status = 0;
  u32 correlation = 0;
  u32 context = 0;
  u32 stream = 0;
  u64 event = 0;
  u64 stop_event = 0;
  u32 stack = 0;
  u32 repeats = 1;

  static auto fields(auto& r) {
    return std::tie(r.start, r.duration, r.name, r.status, r.correlation, r.context, r.stream,
                    r.event, r.stop_event, r.stack, r.repeats);
  }
};

struct op : timed {  // CUPTI's clock
  u32 correlation = 0;
  op_kind kind;

  static auto fields(auto& r) {
    return std::tuple_cat(std::tie(r.start, r.duration, r.correlation), op_kind::fields(r.kind));
  }
};

// Read from a buffer that CUPTI still had. It counts only if that buffer never comes back.
struct early_op {
  op work;
  u32 buffer = 0;

  static auto fields(auto& r) { return std::tuple_cat(op::fields(r.work), std::tie(r.buffer)); }
};

struct buffer_returned {
  u32 buffer;

  static auto fields(auto& r) { return std::tie(r.buffer); }
};

struct overhead : span_row {  // CUPTI's clock
  u32 tid = 0;

  static auto fields(auto& r) { return std::tie(r.start, r.duration, r.type, r.tid); }
};

struct clock_pair {
  nanos start;
  nanos cupti;

  static auto fields(auto& r) { return std::tie(r.start, r.cupti); }
};

enum class mark_type : u8 {
  range_push,
  range_pop,
  range_start,
  range_end,
  profiler_start,
  profiler_stop,
  quiet_start,
  quiet_end,
  thread_end,
  last = thread_end
};

struct mark {
  nanos start;
  mark_type type;
  u64 key = 0;  // the domain of a push or pop; the id of a start or end
  u32 name = 0;
  u32 window = 0;  // its number in a light recording, and for a quiet stretch that of the next

  static auto fields(auto& r) { return std::tie(r.start, r.type, r.key, r.name, r.window); }
};

struct line {
  nanos start;
  std::string_view characters;

  static auto fields(auto& r) { return std::tie(r.start, r.characters); }
};

// A kernel whose code can launch others from the GPU.
struct parent_kernel {
  u32 name;

  static auto fields(auto& r) { return std::tie(r.name); }
};

// What each thread of a kernel keeps in local memory.
struct local_memory {
  u32 name;
  u32 bytes;

  static auto fields(auto& r) { return std::tie(r.name, r.bytes); }
};

struct counted : counted_launch {
  op_kind kind;

  static auto fields(auto& r) { return std::tuple_cat(counted_fields(r), op_kind::fields(r.kind)); }
};

struct launch_count {
  nanos start;
  u32 name;
  u32 size_class;
  u64 graph;
  u64 count;

  static auto fields(auto& r) { return std::tie(r.start, r.name, r.size_class, r.graph, r.count); }
};

// Each process numbers the GPUs in its own way, so their UUIDs tell them apart.
struct gpu : device_row {
  u64 uuid_low = 0, uuid_high = 0;

  static auto fields(auto& r) {
    return std::tuple_cat(device_row::fields(r), std::tie(r.uuid_low, r.uuid_high));
  }
};

// migration_row is on CUPTI's clock. Rows carry the spool's name and stack ids.
using entry =
    std::variant<name, frame, call, op, overhead, clock_pair, mark, line, span_row, read_row,
                 elapsed_row, migration_row, gpu, stream_row, owner, parent_kernel, early_op,
                 buffer_returned, script_frame, local_memory, counted, quiet_row, launch_count>;

template <class Entry, std::size_t Tag = 0>
constexpr char tag_of() {
  if constexpr (std::is_same_v<Entry, std::variant_alternative_t<Tag, entry>>) {
    return static_cast<char>(Tag);
  } else {
    return tag_of<Entry, Tag + 1>();
  }
}

template <class Entry>
std::size_t most_bytes(const Entry& e) {
  std::size_t size = 1 + max_varint_bytes * std::tuple_size_v<decltype(Entry::fields(e))>;
  if constexpr (requires { e.characters; }) size += std::min(e.characters.size(), max_text_bytes);
  return size;
}

template <class Entry>
char* encode(char* out, const Entry& e) {
  *out++ = tag_of<Entry>();
  const auto put = [&]<class Field>(const Field& field) {
    if constexpr (std::is_same_v<Field, std::string_view>) {
      const std::size_t size = std::min(field.size(), max_text_bytes);
      out = std::copy_n(field.data(), size, put_varint(out, size));
    } else {
      out = put_varint(out, to_word(field));
    }
  };
  std::apply([&](const auto&... field) { (put(field), ...); }, Entry::fields(e));
  return out;
}

// Reads one entry and, if it is whole, passes it to `visit`.
template <std::size_t Tag = 0>
void decode(u64 tag, byte_reader& in, auto& visit) {
  if constexpr (Tag == std::variant_size_v<entry>) {
    in.require(false);
  } else if (tag != Tag) {
    decode<Tag + 1>(tag, in, visit);
  } else {
    using decoded = std::variant_alternative_t<Tag, entry>;
    decoded e{};
    const auto take = [&]<class Field>(Field& field) {
      if constexpr (std::is_same_v<Field, std::string_view>) {
        field = in.sized_bytes();
      } else {
        in.require(from_word(in.varint(), field));
      }
    };
    std::apply([&](auto&... field) { (take(field), ...); }, decoded::fields(e));
    if (in.ok()) visit(e);
  }
}

}  // namespace kerntime::spool
