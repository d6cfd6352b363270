#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/integers.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace kerntime {

struct source_place {
  std::string function;
  std::string file;
  u32 line = 0;
};

// As elf_image gives it.
u64 build_id_of(Dwfl_Module* module);

// One binary's symbols and DWARF, from the file itself or from its separate debug file.
class debug_info {
 public:
  explicit debug_info(const std::string& path);

  u64 build_id() const { return build_id_of(module_); }

  // Innermost first, with one more for each call that was inlined. What is unknown stays empty.
  std::vector<source_place> places_at(u64 offset) const;

 private:
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  Dwfl_Module* module_ = nullptr;
};

}  // namespace kerntime
