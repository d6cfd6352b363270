#include "audit/find/line_families.hpp"

#include <numeric>

#include "audit/find/printed_numbers.hpp"

namespace kerntime {
namespace {

constexpr std::size_t fewest_shapes = 16;
constexpr std::size_t fewest_sharing = 8;
constexpr std::size_t most_statements = 64;  // that can be told apart

void each_word(std::string_view line, auto visit) {
  for (auto at = line.begin(); (at = std::find_if(at, line.end(), is_word_byte)) != line.end();) {
    const auto end = std::find_if_not(at, line.end(), is_word_byte);
    visit(std::string_view(std::exchange(at, end), end));
  }
}

}  // namespace

std::vector<u64> line_families(const std::vector<std::string_view>& lines) {
  std::vector<u64> families(lines.size());
  if (lines.size() < fewest_shapes) {
    std::iota(families.begin(), families.end(), 0);
    return families;
  }
  // Counted by hash, which is quicker. A name that shares a common word's count only sets its line
  // apart.
  std::vector<u32> counts(4 * lines.size() + 65536);
  const auto uses = [&](std::string_view word) -> u32& {
    return counts[std::hash<std::string_view>{}(word) % counts.size()];
  };
  for (const std::string_view line : lines) each_word(line, [&](auto word) { ++uses(word); });
  const std::size_t common = std::max(fewest_sharing, lines.size() / most_statements);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    each_word(lines[i], [&](std::string_view word) {
      if (uses(word) >= common) families[i] = families[i] * 31 + line_shape(word);
    });
  }
  return families;
}

}  // namespace kerntime
