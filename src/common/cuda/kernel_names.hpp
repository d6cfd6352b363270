#pragma once

#include <string>
#include <vector>

namespace kerntime {

// The name itself if it is not a mangled one.
std::string demangled(const std::string& name);

// A function's name with its scope and template arguments, but no return type or parameters.
std::string without_signature(const std::string& function);

// Empties the deepest template arguments, then drops scopes, then the end, until the name fits.
std::string abbreviated(const std::string& name, std::size_t columns);

// The same for several names. Where that would make two alike, a word that tells them apart is
// kept.
std::vector<std::string> abbreviated(const std::vector<std::string>& full_names,
                                     std::size_t columns);

std::vector<std::string> names_in(const auto& rows) {
  std::vector<std::string> all;
  all.reserve(rows.size());
  for (const auto& row : rows) all.push_back(row.name);
  return all;
}

// Whether a kernel's readable name is that of one of the common libraries' own.
bool is_library_kernel(const std::string& name);

inline std::string readable_name(const std::string& name) {
  return without_signature(demangled(name));
}

}  // namespace kerntime
