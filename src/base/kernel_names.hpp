#pragma once

#include <string>

namespace kerntime {

// The name itself if it is not a mangled one.
std::string demangled(const std::string& name);

// A function's name with its scope and template arguments, but no return type or parameters.
std::string without_signature(const std::string& function);

// Empties the deepest template arguments, then drops scopes, then the end, until the name fits.
std::string abbreviated(const std::string& name, std::size_t columns);

inline std::string readable_name(const std::string& name) {
  return without_signature(demangled(name));
}

}  // namespace kerntime
