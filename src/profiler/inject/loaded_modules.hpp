#pragma once

#include <array>

#include "base/elf_image.hpp"
#include "inject/hook.hpp"

// The program and its libraries, in a list that can be read without the loader's locks. Those may
// be held by a thread that waits for this one or, in a forked child, by a thread that no longer
// exists.
namespace kerntime::recorder {

struct loaded_module {
  const char* path;  // absolute, or "" for the program itself
  elf_image image;   // valid only while the loader's lock keeps the module there
  // Its code and its unwinding tables, copied so that they can be read at any time.
  std::array<elf_image::segment, 2> outline;
  std::uint64_t build;
  bool keeps_own_time;
  bool from_start;  // so never unloaded
  std::atomic<bool> is_new;
  std::atomic<std::uint64_t> seen_in;  // this generation of the list
};

bool is_loaded(const loaded_module& module);

// Null for code that is in none, as a JIT compiler's is.
const loaded_module* module_at(address code);

// Whether the code at this address is in a library that reads clocks for reasons of its own.
bool reads_for_itself(address code);

// Call this only where the program itself has just used the loader.
void update_loaded_modules();

// Those that were ever listed. An update marks the ones that it adds as new.
std::span<loaded_module> listed_modules();

}  // namespace kerntime::recorder
