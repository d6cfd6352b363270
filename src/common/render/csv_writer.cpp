#include "render/csv_writer.hpp"

#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "base/strings.hpp"

namespace kerntime {

csv_writer::csv_writer(const text_sink& write, std::string_view header)
    : write_(write), columns_(static_cast<std::size_t>(std::ranges::count(header, ',')) + 1) {
  write(text("{}\n", header));
}

csv_writer& csv_writer::words(std::string_view raw) {
  const std::string safe = terminal_text(raw);
  if (safe.empty()) return cell("");
  std::string quoted = starts_with_any(trimmed(safe), {"=", "+", "-", "@"}) ? "\"'" : "\"";
  for (const char c : safe) quoted.append(c == '"' ? 2 : 1, c);
  return cell(quoted + '"');
}

csv_writer& csv_writer::number(std::optional<double> value) {
  return cell(value ? text("{:.15g}", *value) : "");
}

csv_writer& csv_writer::skip(std::size_t cells) {
  for (; cells > 0; --cells) cell("");
  return *this;
}

void csv_writer::end_row() {
  skip(columns_ - std::min(filled_, columns_));
  write_("\n");
  filled_ = 0;
}

csv_writer& csv_writer::cell(const std::string& written) {
  if (filled_++ > 0) write_(",");
  write_(written);
  return *this;
}

}  // namespace kerntime
