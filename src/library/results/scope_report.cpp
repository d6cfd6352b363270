#include "base/format.hpp"
#include "base/units.hpp"
#include "results/bench_report.hpp"

namespace kerntime {
namespace {

constexpr int deepest_indent = 12;

std::string indent(int depth) {
  return std::string(2 * static_cast<std::size_t>(std::clamp(depth, 0, deepest_indent)), ' ');
}  // NOLINT: braces differ

std::string remarks(const scope_summary& s) {
  std::string words;
  const auto add = [&](bool applies, const std::string& remark) {
    words += applies ? (words.empty() ? "" : "; ") + remark : "";
  };
  add(s.near_overhead, "its GPU time is near the events' own 2 to 7 µs");
  add(s.dropped > 0, counted(s.dropped, "GPU sample") + " dropped");
  add(s.captured > 0, count_text(s.captured) + " inside a stream capture, where nothing runs");
  add(s.in_flight > 0, count_text(s.in_flight) + " still running");
  return words;
}

doc::row figures(std::string name, const char* side, const time_summary& t) {
  return {{std::move(name), side, count_text(t.count), time_text(t.total), time_text(t.median),
           time_text(t.p99)},
          "",
          {}};
}

void add_uncovered(doc::table& table, const scope_summary& parent) {
  const auto add = [&](const char* side, duration time) {
    table.rows.push_back({{indent(parent.depth + 1) +
                               (time < duration{} ? "(children overlap)" : "(not in children)"),
                           side, "", time_text(abs(time)), "", ""},
                          "",
                          {}});
  };
  // A parent that is still open has not yet counted the time of its latest children.
  if (parent.host_uncovered >= duration{}) add("host", parent.host_uncovered);
  if (parent.gpu_uncovered_known) add("GPU", parent.gpu_uncovered);
}

}  // namespace

doc::section describe_scopes(const std::vector<scope_summary>& scopes) {
  if (scopes.empty()) return {"No scope has been timed.", doc::tone::plain, {}};
  doc::table table{{"scope", "", "count", "total", "median", "p99"}, {}};
  std::vector<const scope_summary*> parents;
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    const scope_summary& s = scopes[i];
    table.rows.push_back(figures(indent(s.depth) + s.name, "host", s.host));
    if (s.gpu.count > 0) table.rows.push_back(figures("", "GPU", s.gpu));
    table.rows.back().detail = remarks(s);
    const int next_depth = i + 1 < scopes.size() ? scopes[i + 1].depth : 0;
    if (next_depth > s.depth) parents.push_back(&s);
    for (; !parents.empty() && parents.back()->depth >= next_depth; parents.pop_back())
      add_uncovered(table, *parents.back());
  }
  return {"", doc::tone::plain, {std::move(table)}};
}

}  // namespace kerntime
