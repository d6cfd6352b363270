#pragma once

#include <array>
#include <span>

#include "inject/loaded_modules.hpp"

// Hooks on libraries that a program may or may not have: MPI and CUPTI.
//
// Exporting their names would show the program a library that it lacks, and would hide which copy
// each caller meant. So when such a library has been loaded, its own symbol table is pointed at
// stubs, one for each definition, as are the words that the loader has already filled from it. The
// loader still decides who binds to what.
namespace kerntime::recorder {

// Every parameter of these functions is an integer or a pointer, and none has more than twelve. So
// a stub passes on twelve words, and the callee ignores those that it does not take.
using call_words = std::array<address, 12>;

struct redirection {
  // It must make the call, through forward().
  using handler = address(const redirection& hook, const call_words& words);

  handler* handle;
  const char* name;
  address original;
  std::atomic<address> target;  // the original, unless the handler's owner has chosen another

  address forward(const call_words& words) const;
};

// Hooks those of a new library's functions for which `choose` gives a handler.
void redirect_exports(const elf_image& library, redirection::handler* (*choose)(std::string_view));

// For a module that was loaded together with such a library, and so bound before the change.
void redirect_imports(const elf_image& module);

std::span<redirection> redirections();

}  // namespace kerntime::recorder
