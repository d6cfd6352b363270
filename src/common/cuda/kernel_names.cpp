#include "cuda/kernel_names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <map>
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

// From the word in which the two part; a scope that leads into it is passed over.
std::string first_word_not_in(const std::string& name, const std::string& rival) {
  auto start = std::mismatch(name.begin(), name.end(), rival.begin(), rival.end()).first;
  if (start == name.end()) return "";
  while (start != name.begin() && is_of_a_name(start[-1])) --start;
  start = std::find_if(start, name.end(), is_of_a_name);
  const std::string path(start, std::find_if_not(start, name.end(), [](char c) {
                           return is_of_a_name(c) || c == ':';
                         }));
  return path.substr(path.rfind(':') + 1);  // npos + 1 is 0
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

std::vector<std::string> abbreviated(const std::vector<std::string>& full_names,
                                     std::size_t columns) {
  std::map<std::string, std::vector<std::size_t>> alike;
  for (std::size_t i = 0; i < full_names.size(); ++i)
    alike[abbreviated(full_names[i], columns)].push_back(i);
  std::vector<std::string> shortened(full_names.size());
  for (const auto& [shared, members] : alike) {
    for (std::size_t m = 0; m < members.size(); ++m) {
      const std::string& name = full_names[members[m]];
      const std::string& rival = full_names[members[m == 0 ? members.size() - 1 : m - 1]];
      const std::string word = abbreviated(first_word_not_in(name, rival), columns / 3);
      shortened[members[m]] =
          word.empty() ? shared : abbreviated(name, columns - word.size() - 3) + " [" + word + "]";
    }
  }
  return shortened;
}

bool is_library_kernel(const std::string& name) {
  return starts_with_any(
             name, {"at::", "at_cuda_detail::", "cub::", "thrust::", "cutlass", "cudnn", "nvjet_",
                    "nccl", "pytorch_flash", "fmha_", "volta_", "turing_", "ampere_", "gemv",
                    "cupy_", "triton_poi_", "triton_red_", "triton_per_"}) ||
         contains_any(name, {"_xmma_", "_cutlass", "cublas", "cusparse", "_fft<", "gemm_fusion"});
}

}  // namespace kerntime
