#include "base/kernel_names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/strings.hpp"

namespace kerntime {
namespace {

int nesting_change(char c) {
  if (c == '<' || c == '(' || c == '{' || c == '[') return 1;
  return c == '>' || c == ')' || c == '}' || c == ']' ? -1 : 0;
}

std::string without_nesting_below(const std::string& name, int kept_depth) {
  std::string shorter;
  int depth = 0;
  for (const char c : name) {
    if (c == '>') --depth;
    if (depth <= kept_depth) shorter += c;
    if (c == '<' && ++depth == kept_depth + 1) shorter += "…";
  }
  return shorter;
}

}  // namespace

std::string demangled(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return plain ? plain.get() : name;
}

std::string without_signature(const std::string& function) {
  std::string name = function;
  constexpr std::string_view unnamed = "(anonymous namespace)::";
  for (std::size_t at = 0; (at = name.find(unnamed, at)) != std::string::npos;)
    name.erase(at, unnamed.size());
  if (name.ends_with(" const")) name.resize(name.size() - 6);
  if (!name.ends_with(')')) return name;

  std::size_t end = name.size();
  int depth = 0;
  do {
    const char c = name[--end];
    depth += int{c == ')'} - int{c == '('};
  } while (depth > 0 && end > 0);
  std::size_t start = end;
  for (depth = 0; start > 0 && (depth > 0 || name[start - 1] != ' '); --start)
    depth -= nesting_change(name[start - 1]);
  return start < end ? name.substr(start, end - start) : name;
}

std::string abbreviated(const std::string& name, std::size_t columns) {
  std::string shorter = name;
  for (int depth = 3; depth >= 0 && shorter.size() > columns; --depth)
    shorter = without_nesting_below(name, depth);
  while (shorter.size() > columns && shorter.find("::") < shorter.find('<'))
    shorter.erase(0, shorter.find("::") + 2);
  if (shorter.size() <= columns) return shorter;
  std::size_t kept = columns - 1;
  while (kept > 0 && (shorter[kept] & 0xc0) == 0x80) --kept;  // not inside a UTF-8 character
  return shorter.substr(0, kept) + "…";
}

}  // namespace kerntime
