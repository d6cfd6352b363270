#include "inject/python_frames.hpp"

#include <optional>

#include "inject/loaded_modules.hpp"
#include "inject/thread_log.hpp"
#include "recording/modules.hpp"

namespace kerntime::recorder {
namespace {

using spool::python_frame;

struct python_runtime {
  spool::python_build build{};
  const loaded_module* module = nullptr;
  address (*this_thread_state)() = nullptr;
  int (*holds_lock)() = nullptr;
  int (*is_finalizing)() = nullptr;
  int (*line_at)(address code, int offset) = nullptr;
};
constinit python_runtime python;

struct own_memory {
  template <class Value>
  static Value read(address place) {
    return *elf_image::at<Value>(place);
  }
};
constexpr own_memory this_memory;
constexpr spool::python_reader<const own_memory> objects{python.build, this_memory};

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
    const auto hex = own_memory::read<unsigned long>(version);
    return (hex & 0xff0000f0) == 0x030000f0 ? static_cast<int>(hex >> 16 & 0xff) : 0;
  }
  // Older ones have no such constant, but each added a function.
  if (image.exports("Py_NewRef")) return 10;
  return image.exports("PyFrame_GetCode") ? 9 : 0;
}

void each_python_frame(auto visit) {
  if (const address state = python_thread()) objects.each_frame(state, visit);
}

u32 python_name(thread_log& log, address string) {
  return log.name(objects.text_in(string).view());
}

}  // namespace

void find_python() {
  for (const loaded_module& module : listed_modules()) {
    const elf_image& image = module.image;
    if (!image.exports("PyCode_Addr2Line")) continue;
    const auto layout = std::ranges::find(spool::python_layouts, minor_version_of(image),
                                          &spool::python_layout::minor);
    if (layout == spool::python_layouts.end()) return;
    python = {
        {{}, exported(image, "PyCode_Type"), exported(image, "PyUnicode_Type")},
        &module,
        exported<address (*)()>(image, "PyGILState_GetThisThreadState"),
        exported<int (*)()>(image, "PyGILState_Check"),
        exported<int (*)()>(image, layout->minor >= 13 ? "Py_IsFinalizing" : "_Py_IsFinalizing"),
        exported<int (*)(address, int)>(image, "PyCode_Addr2Line")};
    if (python.this_thread_state != nullptr && python.holds_lock != nullptr &&
        python.is_finalizing != nullptr)
      python.build.layout = *layout;
    return;
  }
}

bool knows_python() { return python.build.layout.minor != 0; }
const spool::python_build& known_python() { return python.build; }

// Once Python is finalizing, the main thread frees the others' frames.
address python_thread() {
  return knows_python() && python.is_finalizing() == 0 ? python.this_thread_state() : 0;
}

// Python also reads a clock while it waits for its lock, at any line of a script.
bool is_read_by_python(address return_address) {
  if (!knows_python()) return false;
  const elf_image::segment& code = python.module->outline[0];
  return return_address - python.module->image.base() - code.p_vaddr < code.p_memsz &&
         python.this_thread_state() != 0 && python.holds_lock() != 0;
}

u64 python_stack_key() {
  u64 key = 0;
  // A code object's address is used again as soon as it is freed, so more of it goes into the key.
  each_python_frame([&](python_frame frame) {
    key = (key ^ key >> 32) * 0x9e3779b97f4a7c15 + frame.code +
          (u64{static_cast<u32>(frame.offset)} << 44) + objects.file_of(frame.code) * 3 +
          objects.name_of(frame.code) * 5 +
          (objects.field(frame.code, spool::size_of_object) << 24);
  });
  return key;
}

python_caller innermost_python_caller() {
  std::optional<python_caller> found;
  each_python_frame([&](python_frame frame) {
    const address file = objects.file_of(frame.code);
    if (!found) {
      const auto path = objects.text_in<256>(file);
      const bool is_library = is_python_library(path.view()) && !is_python_benchmarker(path.view());
      found = is_library ? python_caller::library : python_caller::script;
    }
    if (found == python_caller::library && is_python_importer(objects.text_in<12>(file).view()))
      found = python_caller::library_being_imported;
  });
  return found.value_or(python_caller::script);
}

void define_python_frames(thread_log& log, u32 stack, bool with_classes) {
  std::array<python_frame, spool::deepest_python_stack> frames{};
  std::size_t depth = 0;
  each_python_frame([&](python_frame frame) { frames[depth++] = frame; });
  while (depth > 0) {
    const auto [code, offset] = frames[--depth];
    const bool qualified =
        with_classes && is_python_library(objects.text_in<256>(objects.file_of(code)).view());
    log.write(spool::script_frame{stack, python_name(log, objects.file_of(code)),
                                  python_name(log, objects.name_of(code, qualified)),
                                  static_cast<u32>(std::max(offset, 0)),
                                  static_cast<u32>(std::max(python.line_at(code, offset), 0))});
  }
}

}  // namespace kerntime::recorder
