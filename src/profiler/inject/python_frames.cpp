#include "inject/python_frames.hpp"

#include <cstring>
#include <optional>

#include "inject/loaded_modules.hpp"
#include "inject/short_text.hpp"
#include "inject/thread_log.hpp"
#include "recording/modules.hpp"

namespace kerntime::recorder {
namespace {

constexpr std::size_t deepest_python_stack = 128;
constexpr int absent = -1;

// Byte offsets in CPython's own structs, for 64-bit builds with a global lock.
struct python_layout {
  int minor;
  int top_frame, top_in_cframe;              // in the thread state, and in what that points to
  int previous, code, instruction, owner;    // in a frame
  int bytecode, first_traceable, file_name;  // in a code object; its name follows the file's
  int ascii_characters, other_characters;    // in a string
};

constexpr std::array python_layouts{
    python_layout{9, 24, absent, 24, 32, 104, absent, absent, absent, 104, 48, 72},
    python_layout{10, 24, absent, 24, 32, 96, absent, absent, absent, 104, 48, 72},
    python_layout{11, 56, 8, 48, 32, 56, 69, 184, 168, 112, 48, 72},
    python_layout{12, 56, 0, 8, 0, 56, 70, 192, 176, 112, 40, 56},
    python_layout{13, 72, absent, 8, 0, 56, 70, 200, 184, 112, 40, 56},
    python_layout{14, 72, absent, 8, 0, 56, 74, 208, 192, 112, 40, 56}};
constexpr int type_of_object = 8, size_of_object = 16, state_of_string = 32;
constexpr u8 owned_by_generator = 1, first_owner_that_is_no_code = 3;

struct python_runtime {
  const python_layout* layout = nullptr;  // null if there is no Python that is known
  const loaded_module* module = nullptr;
  address (*this_thread_state)() = nullptr;
  int (*holds_lock)() = nullptr;
  int (*is_finalizing)() = nullptr;
  int (*line_at)(address code, int offset) = nullptr;
  address code_type = 0, string_type = 0;
};
constinit python_runtime python;

template <class Value>
Value field_at(address object, int offset) {
  return *elf_image::at<Value>(object + static_cast<address>(offset));
}

template <class Symbol = address>
Symbol exported(const elf_image& image, std::string_view name) {
  address found = 0;
  image.each_export(
      [&](const elf_image::symbol& one, const char*) { found = image.base() + one.st_value; },
      name);
  return reinterpret_cast<Symbol>(found);  // NOLINT(performance-no-int-to-ptr)
}

// 0 for a build whose structs differ: a prerelease, one without the lock, or one that lists all
// objects.
int minor_version_of(const elf_image& image) {
  if (image.exports("_Py_DecRefShared")) return 0;
  // From 3.13, listing objects leaves their layout alone.
  if (image.exports("_Py_ForgetReference") && !image.exports("Py_IsFinalizing")) return 0;
  if (const address version = exported(image, "Py_Version")) {
    const auto hex = field_at<unsigned long>(version, 0);
    return (hex & 0xff0000f0) == 0x030000f0 ? static_cast<int>(hex >> 16 & 0xff) : 0;
  }
  // Older ones have no such constant, but each added a function.
  if (image.exports("Py_NewRef")) return 10;
  return image.exports("PyFrame_GetCode") ? 9 : 0;
}

struct python_frame {
  address code;
  int offset;  // in bytes of bytecode
};

// Innermost first.
void each_python_frame(auto visit) {
  const python_layout* layout = python.layout;
  // From then on, the main thread frees the others' frames.
  const address state =
      layout != nullptr && python.is_finalizing() == 0 ? python.this_thread_state() : 0;
  if (state == 0) return;
  auto frame = field_at<address>(state, layout->top_frame);
  if (frame != 0 && layout->top_in_cframe != absent)
    frame = field_at<address>(frame, layout->top_in_cframe);
  for (std::size_t depth = 0; frame != 0 && depth < deepest_python_stack;
       frame = field_at<address>(frame, layout->previous)) {
    const u8 owner = layout->owner != absent ? field_at<u8>(frame, layout->owner) : 0;
    if (owner >= first_owner_that_is_no_code) continue;
    const address code = field_at<address>(frame, layout->code) & ~address{3};  // 3.14 tags it
    if (code == 0 || field_at<address>(code, type_of_object) != python.code_type) continue;
    int offset = 0;
    if (layout->bytecode == absent) {
      offset = field_at<int>(frame, layout->instruction) * (layout->minor == 10 ? 2 : 1);
    } else {
      offset =
          static_cast<int>(field_at<address>(frame, layout->instruction) - code) - layout->bytecode;
      const bool has_begun = offset >= 2 * field_at<int>(code, layout->first_traceable);
      if (!has_begun && owner != owned_by_generator) continue;
    }
    visit(python_frame{code, offset});
    ++depth;
  }
}

// The first `Bytes` of a Python string, as UTF-8.
template <std::size_t Bytes = 1024>
short_text<Bytes> text_in(address string) {
  short_text<Bytes> name;
  if (string == 0 || field_at<address>(string, type_of_object) != python.string_type) return name;
  const auto state = field_at<u32>(string, state_of_string);
  const u32 width = state >> 2 & 7;
  const bool is_compact = (state & 0x20) != 0, is_ascii = (state & 0x40) != 0;
  if (!is_compact || width > sizeof(u32)) return name;
  const char* characters =
      elf_image::at<char>(string) +
      (is_ascii ? python.layout->ascii_characters : python.layout->other_characters);
  for (auto left = field_at<u64>(string, size_of_object); left > 0 && !name.is_full(); --left) {
    u32 code = 0;
    std::memcpy(&code, std::exchange(characters, characters + width), width);
    // Python keeps a path's bytes that are not UTF-8 as these code points.
    code >= 0xdc80 && code <= 0xdcff ? name.add_byte(code) : name.add_as_utf8(code);
  }
  return name;
}

u32 python_name(thread_log& log, address string) { return log.name(text_in(string).view()); }

}  // namespace

void find_python() {
  for (const loaded_module& module : listed_modules()) {
    const elf_image& image = module.image;
    if (!image.exports("PyCode_Addr2Line")) continue;
    const auto layout =
        std::ranges::find(python_layouts, minor_version_of(image), &python_layout::minor);
    if (layout == python_layouts.end()) return;
    python = {
        nullptr,
        &module,
        exported<address (*)()>(image, "PyGILState_GetThisThreadState"),
        exported<int (*)()>(image, "PyGILState_Check"),
        exported<int (*)()>(image, layout->minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing"),
        exported<int (*)(address, int)>(image, "PyCode_Addr2Line"),
        exported(image, "PyCode_Type"),
        exported(image, "PyUnicode_Type")};
    if (python.this_thread_state != nullptr && python.holds_lock != nullptr &&
        python.is_finalizing != nullptr)
      python.layout = &*layout;
    return;
  }
}

bool knows_python() { return python.layout != nullptr; }

// Python also reads a clock while it waits for its lock, at any line of a script.
bool is_read_by_python(address return_address) {
  if (python.layout == nullptr) return false;
  const elf_image::segment& code = python.module->outline[0];
  return return_address - python.module->image.base() - code.p_vaddr < code.p_memsz &&
         python.this_thread_state() != 0 && python.holds_lock() != 0;
}

u64 python_stack_key() {
  u64 key = 0;
  // A code object's address is used again as soon as it is freed, so more of it goes into the key.
  each_python_frame([&](python_frame frame) {
    const int names = python.layout->file_name;
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15 + frame.code +
          (u64{static_cast<u32>(frame.offset)} << 44) + field_at<u64>(frame.code, names) * 3 +
          field_at<u64>(frame.code, names + 8) * 5 +
          (field_at<u64>(frame.code, size_of_object) << 24);
  });
  return key;
}

python_caller innermost_python_caller() {
  std::optional<python_caller> found;
  each_python_frame([&](python_frame frame) {
    const auto file = field_at<address>(frame.code, python.layout->file_name);
    if (!found) {
      const auto path = text_in<256>(file);
      const bool is_library = is_python_library(path.view()) && !contains(path.view(), "timeit");
      found = is_library ? python_caller::library : python_caller::script;
    }
    if (found == python_caller::library && text_in<12>(file).view() == "<frozen imp")
      found = python_caller::library_being_imported;
  });
  return found.value_or(python_caller::script);
}

void define_python_frames(thread_log& log, u32 stack) {
  std::array<python_frame, deepest_python_stack> frames{};
  std::size_t depth = 0;
  each_python_frame([&](python_frame frame) { frames[depth++] = frame; });
  while (depth > 0) {
    const auto [code, offset] = frames[--depth];
    const int names = python.layout->file_name;
    log.write(spool::script_frame{stack, python_name(log, field_at<address>(code, names)),
                                  python_name(log, field_at<address>(code, names + 8)),
                                  static_cast<u32>(std::max(offset, 0)),
                                  static_cast<u32>(std::max(python.line_at(code, offset), 0))});
  }
}

}  // namespace kerntime::recorder
