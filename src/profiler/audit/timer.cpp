#include "audit/timer.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cuda/kernel_names.hpp"

namespace kerntime {
namespace {

constexpr u32 most_lines_quoted = 12;
constexpr u32 lines_at_each_end = 3;

std::string place(const source_location& where) {
  if (where.line != 0) return text("{}:{}", file_name(where.file), where.line);
  if (!where.function.empty()) return abbreviated(where.function, 50) + "()";
  return where.module.empty() ? "somewhere"
                              : text("{}+{:#x}", file_name(where.module), where.offset);
}

}  // namespace

std::string place_of(const timer& t) {
  std::string where = t.in_script && t.start.line == 0 ? text("at {}", duration_text(t.first_start))
                                                       : place(t.start);
  if (t.start.line != 0 && t.stop.file == t.start.file && t.stop.line >= t.start.line) {
    if (t.stop.line != t.start.line) where += text("-{}", t.stop.line);
  } else if (place(t.stop) != place(t.start)) {
    where += " to " + place(t.stop);
  }
  if (t.called_from.line != 0) where += ", from " + place(t.called_from);
  return where;
}

std::string verdict_of(const timer& t) {
  if (t.ignored) return "ignored";
  if (!t.judged) return "not judged";
  std::vector<std::string> parts;
  parts.reserve(t.findings.size());
  for (const finding& found : t.findings)
    parts.push_back(text("{}: {}", found.level == severity::wrong ? "wrong" : "note", found.kind));
  return parts.empty() ? "no fault found" : joined(parts, "; ");
}

std::vector<file_and_line> lines_to_quote(const source_location& start,
                                          const source_location& stop) {
  std::vector<file_and_line> lines;
  const bool in_order = start.file == stop.file && start.line <= stop.line;
  const bool whole = in_order && stop.line - start.line < most_lines_quoted;
  for (u32 i = 0; start.line != 0 && i < (whole ? stop.line - start.line + 1 : lines_at_each_end);
       ++i)
    lines.emplace_back(start.file, start.line + i);
  for (u32 i = whole ? 0 : std::min(lines_at_each_end, stop.line); i > 0; --i)
    lines.emplace_back(stop.file, stop.line - i + 1);
  return lines;
}

}  // namespace kerntime
