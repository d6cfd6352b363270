#pragma once

#include <array>
#include <cstdint>

#include "base/short_text.hpp"

// Walks a Python thread's frames, without the interpreter's lock and without changing anything. It
// knows CPython 3.9 to 3.14. A `Memory` has read<Value>(address), so that the recorder can read its
// own process and the launcher another.
namespace kerntime::spool {

using address = std::uintptr_t;

inline constexpr std::size_t deepest_python_stack = 128;
inline constexpr int absent = -1;

// Byte offsets in CPython's own structs, for 64-bit builds with a global lock.
struct python_layout {
  int minor;
  int top_frame, top_in_cframe;            // in the thread state, and in what that points to
  int previous, code, instruction, owner;  // in a frame
  // In a code object. Its name follows the file's, and from 3.11 its qualified name follows that.
  int bytecode, first_traceable, file_name, first_line, line_table;
  int ascii_characters, other_characters;  // in a string
};

inline constexpr std::array python_layouts{
    python_layout{9, 24, absent, 24, 32, 104, absent, absent, absent, 104, 40, 120, 48, 72},
    python_layout{10, 24, absent, 24, 32, 96, absent, absent, absent, 104, 40, 120, 48, 72},
    python_layout{11, 56, 8, 48, 32, 56, 69, 184, 168, 112, 72, 136, 48, 72},
    python_layout{12, 56, 0, 8, 0, 56, 70, 192, 176, 112, 68, 136, 40, 56},
    python_layout{13, 72, absent, 8, 0, 56, 70, 200, 184, 112, 68, 136, 40, 56},
    python_layout{14, 72, absent, 8, 0, 56, 74, 208, 192, 112, 68, 136, 40, 56}};
inline constexpr int type_of_object = 8, size_of_object = 16, state_of_string = 32,
                     content_of_bytes = 32;

// One running interpreter.
struct python_build {
  python_layout layout;  // all zero if there is no Python that is known
  address code_type, string_type;
};

struct python_frame {
  address code;
  int offset;  // in bytes of bytecode
};

template <class Memory>
struct python_reader {
  const python_build& build;
  Memory& memory;

  template <class Value = address>
  Value field(address object, int offset) const {
    return memory.template read<Value>(object + static_cast<address>(offset));
  }

  // Innermost first.
  void each_frame(address thread_state, auto visit) const {
    constexpr u8 owned_by_generator = 1, first_owner_that_is_no_code = 3;
    const python_layout& layout = build.layout;
    address frame = field(thread_state, layout.top_frame);
    if (frame != 0 && layout.top_in_cframe != absent) frame = field(frame, layout.top_in_cframe);
    // Frames that change while they are read may seem to form a ring.
    for (std::size_t depth = 0, seen = 0;
         frame != 0 && depth < deepest_python_stack && seen < 4 * deepest_python_stack;
         frame = field(frame, layout.previous), ++seen) {
      const u8 owner = layout.owner != absent ? field<u8>(frame, layout.owner) : 0;
      if (owner >= first_owner_that_is_no_code) continue;
      const address code = field(frame, layout.code) & ~address{3};  // 3.14 tags it
      if (code == 0 || field(code, type_of_object) != build.code_type) continue;
      int offset = 0;
      if (layout.bytecode == absent) {
        offset = static_cast<int>(field<u32>(frame, layout.instruction) << (layout.minor - 9));
      } else {
        offset = static_cast<int>(field(frame, layout.instruction) - code -
                                  static_cast<address>(layout.bytecode));
        const bool has_begun = offset >> 1 >= field<int>(code, layout.first_traceable);
        if (!has_begun && owner != owned_by_generator) continue;
      }
      visit(python_frame{code, offset});
      ++depth;
    }
  }

  address file_of(address code) const { return field(code, build.layout.file_name); }
  address name_of(address code, bool qualified = false) const {
    return field(code, build.layout.file_name + (qualified && build.layout.minor >= 11 ? 16 : 8));
  }

  // The first `Bytes` of a Python string, as UTF-8.
  template <std::size_t Bytes = 1024>
  short_text<Bytes> text_in(address string) const {
    short_text<Bytes> name;
    if (string == 0 || field(string, type_of_object) != build.string_type) return name;
    const auto state = field<u32>(string, state_of_string);
    const int width = static_cast<int>(state >> 2 & 7);
    const bool is_compact = (state & 0x20) != 0, is_ascii = (state & 0x40) != 0;
    if (!is_compact) return name;
    int at = is_ascii ? build.layout.ascii_characters : build.layout.other_characters;
    for (auto left = field<u64>(string, size_of_object); left > 0 && !name.is_full();
         --left, at += width) {
      const u32 code = width == 1   ? field<u8>(string, at)
                       : width == 2 ? field<std::uint16_t>(string, at)
                                    : field<u32>(string, at);
      // Python keeps a path's bytes that are not UTF-8 as these code points.
      code >= 0xdc80 && code <= 0xdcff ? name.add_byte(code) : name.add_as_utf8(code);
    }
    return name;
  }
};

}  // namespace kerntime::spool
