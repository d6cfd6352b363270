#include "analysis/advice/what_if.hpp"

#include "model/replay.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_changes = 3, most_culprits_tried = 5;
constexpr double enough_of_the_gain = 0.9;

// A gain counts for less where it takes more work to get, or is only a bound.
constexpr std::array eases{std::pair(cause::wait, 1.0),     std::pair(cause::allocation, 1.0),
                           std::pair(cause::pageable, 1.0), std::pair(cause::compiling, 1.0),
                           std::pair(cause::host, 0.85),    std::pair(cause::overlap, 0.7),
                           std::pair(cause::launches, 0.7)};

// Leaves out the places that add little, and puts first the one that gains most alone.
code_change narrowed(code_change wide, nanos gain, const change_maker& changes,
                     const work_graph& graph, nanos length) {
  if (wide.what == cause::allocation || wide.what == cause::launches || wide.culprits.size() < 2)
    return wide;
  code_change some = wide;
  std::vector<std::pair<nanos, culprit>> tried;
  for (const culprit& one : wide.culprits) {
    some.culprits = {one};
    const nanos alone =
        tried.size() < most_culprits_tried ? length - length_after(some, changes, graph) : 0ns;
    tried.emplace_back(alone, one);
  }
  std::ranges::stable_sort(tried, std::greater{}, &std::pair<nanos, culprit>::first);
  some.culprits.clear();
  for (const auto& [alone, one] : tried) {
    some.culprits.push_back(one);
    if (some.culprits.size() <= most_culprits_tried &&
        length - length_after(some, changes, graph) >= scaled(gain, enough_of_the_gain))
      break;
  }
  return some;
}

}  // namespace

nanos length_after(const code_change& made, const change_maker& changes, work_graph graph) {
  changes.apply(made, graph);
  return replay(graph).length();
}

std::vector<weighed_change> best_changes(const change_maker& changes, const work_graph& graph) {
  std::vector<std::pair<code_change, double>> open;
  for (const auto& [what, ease] : eases) {
    code_change wide = changes.widest(what);
    if (!wide.culprits.empty()) open.emplace_back(std::move(wide), ease);
  }
  std::vector<weighed_change> chosen;
  const nanos whole = replay(graph).length();
  work_graph changed = graph;
  for (nanos length = whole; !open.empty() && chosen.size() < most_changes;) {
    auto best = open.end();
    nanos best_gain{};
    for (auto one = open.begin(); one != open.end(); ++one) {
      const nanos gain = length - length_after(one->first, changes, changed);
      if (ratio(gain, whole) < least_gain) continue;
      // Only pinned memory can overlap, so pinning comes first if it is worth anything.
      const bool must_wait = best != open.end() && best->first.what == cause::pageable &&
                             one->first.what == cause::overlap;
      if (best == open.end() ||
          (!must_wait && scaled(gain, one->second) > scaled(best_gain, best->second)))
        std::tie(best, best_gain) = std::pair(one, gain);
    }
    if (best == open.end()) break;
    code_change made = narrowed(best->first, best_gain, changes, changed, length);
    open.erase(best);
    changes.apply(made, changed);
    length = replay(changed).length();
    const nanos alone = chosen.empty() ? length : length_after(made, changes, graph);
    // It takes more to be worth a mention where the gain needs other changes first.
    if (ratio(whole - alone, whole) < least_gain && ratio(best_gain, whole) < 2 * least_gain) break;
    chosen.push_back({std::move(made), alone, length});
  }
  return chosen;
}

}  // namespace kerntime
