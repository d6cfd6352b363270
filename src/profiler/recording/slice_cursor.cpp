#include "recording/slice_cursor.hpp"

#include "recording/slice_loader.hpp"

namespace kerntime {
namespace {

constexpr u64 rows_per_slice = 130'000;
constexpr std::size_t slices_held = 2;

}  // namespace

slice_cursor::slice_cursor(const stored_run& stored, std::vector<nanos> cuts)
    : stored_(stored), edges_(std::move(cuts)) {
  edges_.insert(edges_.begin(), all_time.start);
  edges_.push_back(all_time.end);
}

slice_cursor::slice_cursor(const stored_run& stored, interval part)
    : slice_cursor(stored, stored.index().cuts(part, rows_per_slice)) {
  edges_.front() = part.start;
  edges_.back() = part.end;
}

slice_cursor::loading slice_cursor::load(std::size_t number, std::launch how) const {
  const auto known = std::ranges::find(recent_, number, &decltype(recent_)::value_type::first);
  if (known != recent_.end()) return known->second;
  if (recent_.size() == slices_held) recent_.pop_front();
  const interval limit{edges_[number - std::min<std::size_t>(number, 1)],
                       edges_[std::min(number + 2, edges_.size() - 1)]};
  return recent_
      .emplace_back(number, std::async(how, load_slice, std::cref(stored_), span_of(number), limit))
      .second;
}

void slice_cursor::each(interval when, const visitor& visit) const {
  const auto is_wanted = [&](std::size_t number) {
    return number + 1 < edges_.size() && edges_[number] < when.end;
  };
  const auto after = std::ranges::upper_bound(edges_.begin() + 1, edges_.end() - 1, when.start);
  for (auto number = static_cast<std::size_t>(after - edges_.begin() - 1); is_wanted(number);
       ++number) {
    const loading rows = load(number, std::launch::deferred);
    if (is_wanted(number + 1)) load(number + 1, std::launch::async | std::launch::deferred);
    visit(rows.get());
  }
}

void slice_cursor::each(std::string_view task, const visitor& visit) const {
  double done = 0;
  each(all_time, [&](const slice& rows) {
    if (stored_.told) stored_.told(task, done++ / static_cast<double>(edges_.size() - 1));
    visit(rows);
  });
}

}  // namespace kerntime
