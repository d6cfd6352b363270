#pragma once

#include <queue>
#include <tuple>
#include <vector>

#include "base/time.hpp"

namespace kerntime {

// Calls visit(list, item) for the items of several lists, each in order of time, as if merged.
void in_time_order(std::size_t lists, auto size_of, auto time_of, auto visit) {
  using cursor = std::tuple<nanos, std::size_t, std::size_t>;
  std::priority_queue<cursor, std::vector<cursor>, std::greater<>> next;
  for (std::size_t list = 0; list < lists; ++list) {
    if (size_of(list) > 0) next.emplace(time_of(list, 0), list, 0);
  }
  while (!next.empty()) {
    auto [time, list, item] = next.top();
    next.pop();
    const nanos rival = next.empty() ? never : std::get<0>(next.top());
    do {
      visit(list, item++);
    } while (item < size_of(list) && time_of(list, item) <= rival);
    if (item < size_of(list)) next.emplace(time_of(list, item), list, item);
  }
}

}  // namespace kerntime
