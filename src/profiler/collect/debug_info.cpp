#include "collect/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdlib>
#include <cstring>
#include <optional>

#include "cuda/kernel_names.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_inlined = 24;
constexpr int deepest_scope = 200;

// libdw would ask the servers that this variable names, and kerntime uses no network.
int find_local_debug_file(Dwfl_Module* module, void** data, const char* name, Dwarf_Addr base,
                          const char* file, const char* link, GElf_Word checksum, char** found) {
  constexpr const char* variable = "DEBUGINFOD_URLS";
  const char* set = std::getenv(variable);
  const std::optional<std::string> servers =
      set != nullptr ? std::optional<std::string>(set) : std::nullopt;
  unsetenv(variable);
  const int opened =
      dwfl_standard_find_debuginfo(module, data, name, base, file, link, checksum, found);
  if (servers) setenv(variable, servers->c_str(), 1);
  return opened;
}

constexpr Dwfl_Callbacks local_files{nullptr, find_local_debug_file, nullptr, nullptr};

std::string function_named(const char* name) { return name != nullptr ? demangled(name) : ""; }

const char* words_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  return dwarf_formstring(dwarf_attr_integrate(&entry, attribute, &found));
}

Dwarf_Word number_of(Dwarf_Die& entry, unsigned attribute) {
  Dwarf_Attribute found;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, attribute, &found), &value);
  return value;
}

// Adds the functions that hold the address, outermost first. dwarf_getscopes would miss a lambda or
// an OpenMP region, whose code lies outside that of the function which declares it.
bool find_functions(Dwarf_Die& scope, Dwarf_Addr address, int depth,
                    std::vector<Dwarf_Die>& found) {
  Dwarf_Die entry;
  for (int status = dwarf_child(&scope, &entry); status == 0 && depth < deepest_scope;
       status = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    const bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    if (is_function && dwarf_haspc(&entry, address) == 1) {
      if (tag == DW_TAG_subprogram) found.clear();
      found.push_back(entry);
      find_functions(entry, address, depth + 1, found);
      return true;
    }
    if (tag != DW_TAG_inlined_subroutine && find_functions(entry, address, depth + 1, found))
      return true;
  }
  return false;
}

// Clang writes no index of addresses, which dwarf_addrdie needs.
std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, Dwarf_Addr address) {
  Dwarf_Die entry;
  if (dwarf == nullptr) return {};
  if (dwarf_addrdie(dwarf, address, &entry) != nullptr) return entry;
  for (Dwarf_CU* unit = nullptr;
       dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0;) {
    if (dwarf_haspc(&entry, address) == 1) return entry;
  }
  return {};
}

// With -gsplit-dwarf, the unit has only the lines, and its functions are in another file.
Dwarf_Die entries_of(Dwarf_Die& unit) {
  u8 type = 0;
  Dwarf_Die split{};
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  return type == DW_UT_skeleton && split.addr != nullptr ? split : unit;
}

source_place place_in(Dwarf_Die& unit, const char* file, Dwarf_Word line) {
  if (file == nullptr || line == 0) return {};
  const char* folder = words_of(unit, DW_AT_comp_dir);
  // With -ffile-prefix-map, both count from the same unnamed folder.
  const bool is_mapped =
      folder != nullptr && *folder == '.' && std::string_view(file).starts_with("./");
  const std::string front =
      folder != nullptr && *file != '/' && !is_mapped ? std::string(folder) + '/' : "";
  return {"", std::string_view(file).starts_with(front) ? file : front + file,
          static_cast<u32>(line)};
}

source_place line_at(Dwarf_Die& unit, Dwarf_Addr address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  if (dwarf_lineno(row, &line) != 0) return {};
  return place_in(unit, dwarf_linesrc(row, nullptr, nullptr), static_cast<Dwarf_Word>(line));
}

source_place call_of(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return place_in(unit, dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), nullptr, nullptr),
                  number_of(inlined, DW_AT_call_line));
}

}  // namespace

debug_info::debug_info(const std::string& path) : session_(dwfl_begin(&local_files), dwfl_end) {
  if (!session_) return;
  module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

u64 build_id_of(Dwfl_Module* module) {
  const unsigned char* bytes = nullptr;
  GElf_Addr place = 0;
  u64 front = 0;
  if (module != nullptr && dwfl_module_build_id(module, &bytes, &place) >= int{sizeof front})
    std::memcpy(&front, bytes, sizeof front);
  return front;
}

std::vector<source_place> debug_info::places_at(u64 offset) const {
  std::vector<source_place> places(1);
  if (module_ == nullptr) return places;
  Dwarf_Addr bias = 0;
  Dwarf* dwarf = dwfl_module_getdwarf(module_, &bias);
  std::vector<Dwarf_Die> functions;
  if (std::optional<Dwarf_Die> unit = unit_at(dwarf, offset - bias)) {
    places[0] = line_at(*unit, offset - bias);
    Dwarf_Die entries = entries_of(*unit);
    find_functions(entries, offset - bias, 0, functions);
    for (; functions.size() > 1; functions.pop_back()) {
      const char* linked = words_of(functions.back(), DW_AT_linkage_name);
      places.back().function =
          function_named(linked != nullptr ? linked : words_of(functions.back(), DW_AT_name));
      if (places.size() == most_inlined) return places;
      places.push_back(call_of(*unit, functions.back()));
    }
  }
  const char* name = dwfl_module_addrname(module_, offset);
  if (name == nullptr && !functions.empty()) name = words_of(functions[0], DW_AT_name);
  places.back().function = function_named(name);
  return places;
}

}  // namespace kerntime
