#include "session/evidence.hpp"

#include "base/format.hpp"
#include "base/units.hpp"

namespace kerntime {

std::vector<std::string> gaps_in_audit(const summary& run) {
  std::vector<std::string> gaps;
  for (const notice& lack : run.notices) {
    if (lack.makes_incomplete || lack.hides_timers) gaps.push_back(lack.message);
  }
  const bool narrowed = std::ranges::count(run.notices, "narrowed", &notice::kind) > 0;
  const auto unjudged = static_cast<u64>(
      std::ranges::count_if(run.timers, [](const timer& t) { return !t.judged && !t.ignored; }));
  if (gaps.empty() && unjudged > 0 && !narrowed)
    gaps.push_back(text("{} could not be judged.", counted(unjudged, "timer")));
  return gaps;
}

}  // namespace kerntime
