#include "base/interval_set.hpp"

namespace kerntime {
namespace {

// The first index from `from` at which `before` fails, in time logarithmic in the distance.
std::size_t gallop(std::span<const interval> parts, std::size_t from, auto before) {
  std::size_t step = 1;
  for (; from + step <= parts.size() && before(parts[from + step - 1]); step *= 2) from += step;
  const auto rest = parts.subspan(from, std::min(step - 1, parts.size() - from));
  return from + static_cast<std::size_t>(std::ranges::partition_point(rest, before) - rest.begin());
}

}  // namespace

interval_set::interval_set(std::vector<interval> any_order) : parts_(std::move(any_order)) {
  if (!std::ranges::is_sorted(parts_, {}, &interval::start))
    std::ranges::sort(parts_, {}, &interval::start);
  std::size_t kept = 0;
  for (const interval part : parts_) {
    if (part.empty()) continue;
    if (kept > 0 && part.start <= parts_[kept - 1].end) {
      parts_[kept - 1].end = std::max(parts_[kept - 1].end, part.end);
    } else {
      parts_[kept++] = part;
    }
  }
  parts_.resize(kept);
}

std::size_t interval_set::search(nanos moment, std::size_t from) const {
  return gallop(parts_, from, [&](interval part) { return part.end <= moment; });
}

std::span<const interval> interval_set::touching(interval window) const {
  if (window.empty()) return {};
  const std::size_t first = first_ending_after(window.start);
  const std::size_t end =
      gallop(parts_, first, [&](interval part) { return part.start < window.end; });
  return parts().subspan(first, end - first);
}

nanos interval_set::total() const { return overlap({-never, never}); }

bool interval_set::covers(interval window) const {
  const auto found = touching({window.start, std::max(window.end, window.start + 1ns)});
  return !found.empty() && found[0].contains(window);
}

interval_set interval_set::without(const interval_set& other) const {
  std::vector<interval> left;
  for (interval part : parts_) {
    for (const interval hole : other.touching(part)) {
      left.push_back({part.start, hole.start});
      part.start = hole.end;
    }
    left.push_back(part);
  }
  return interval_set(std::move(left));
}

interval_set interval_set::with(const interval_set& other) const {
  std::vector<interval> both(parts_.size() + other.parts_.size());
  std::ranges::merge(parts_, other.parts_, both.begin(), {}, &interval::start, &interval::start);
  return interval_set(std::move(both));
}

}  // namespace kerntime
