#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "cli/commands.hpp"

namespace kerntime::cli {

void timer_gate::add(std::size_t wrong_timers, const std::vector<std::string>& gaps,
                     const std::string& where) {
  if (choices_.fail_on != "wrong") return;
  any_wrong_ |= wrong_timers > 0;
  if (choices_.allow_incomplete) return;
  for (const std::string& gap : gaps) gaps_.push_back(where.empty() ? gap : where + ": " + gap);
}

std::string timer_gate::explanation() const {
  constexpr std::size_t most_shown = 8;
  if (any_wrong_ || gaps_.empty()) return "";
  std::string words = "kerntime: --fail-on fails, because not every timer could be checked.\n";
  for (const std::string& gap : std::span(gaps_).first(std::min(gaps_.size(), most_shown)))
    words += text("  {}\n", terminal_text(gap));
  return words + "To pass on what was seen, add --allow-incomplete.\n";
}

}  // namespace kerntime::cli
