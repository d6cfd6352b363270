#include "render/text_renderer.hpp"

#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "base/safe_text.hpp"

namespace kerntime {
namespace {

constexpr std::size_t page_width = 80;
constexpr std::size_t indent_step = 2;
constexpr std::size_t bar_width = 25;
constexpr std::size_t narrowest_name = 12;

std::string spaces(std::size_t count) { return std::string(count, ' '); }  // NOLINT: braces differ

std::string padding(const std::string& safe, std::size_t width) {
  return spaces(width - std::min(width, display_width(safe)));
}

// A figure stays on the line of its unit.
std::size_t last_break(std::string_view safe, std::size_t fits) {
  for (std::size_t at = safe.rfind(' ', fits); at != std::string_view::npos && at > 0;
       at = safe.rfind(' ', at - 1)) {
    const std::string_view next =
        safe.substr(at + 1, safe.find_first_of(" ,.;:)", at + 1) - at - 1);
    const bool is_unit = next == "ns" || next == "µs" || next == "ms" || next == "s";
    if (!is_unit) return at;
  }
  return fits;
}

class text_page {
 public:
  text_page(bool colour, const text_sink& write) : colour_(colour), write_(write) {}

  void add(const doc::section& section) {
    blank_line();
    if (!section.heading.empty()) wrapped(section.heading, "", spaces(indent_step), section.voice);
    for (const doc::block& block : section.blocks)
      std::visit([&](const auto& b) { add(b); }, block);
  }

 private:
  void blank_line() {
    if (started_) write_("\n");
  }

  void line(std::string safe, doc::tone voice = doc::tone::plain) {
    static constexpr std::array codes{"", "\x1b[1m", "\x1b[1;31m", "\x1b[2m", "\x1b[32m"};
    safe.erase(safe.find_last_not_of(' ') + 1);
    const bool styled = colour_ && voice != doc::tone::plain;
    write_(styled ? codes[static_cast<std::size_t>(voice)] + safe + "\x1b[0m\n" : safe + "\n");
    started_ = true;
  }

  void wrapped(const std::string& raw, std::string lead, const std::string& later_lead,
               doc::tone voice) {
    const std::string safe = terminal_text(raw);
    for (std::string_view rest = safe; !rest.empty(); lead = later_lead) {
      const std::size_t fits = front_columns(rest, page_width - lead.size()).size();
      const std::size_t end = fits == rest.size() ? fits : last_break(rest, fits);
      line(lead + std::string(rest.substr(0, end)), voice);
      rest.remove_prefix(std::min(rest.find_first_not_of(' ', end), rest.size()));
    }
  }

  void add(const doc::paragraph& paragraph) {
    if (paragraph.spaced) blank_line();
    const std::string indent = spaces(indent_step * static_cast<std::size_t>(paragraph.depth));
    const std::string hanging = paragraph.bullet ? indent + "  " : indent;
    wrapped(paragraph.text, paragraph.bullet ? indent + "- " : indent, hanging, paragraph.voice);
  }

  void add(const doc::table& table) {
    std::vector<doc::row> rows = table.rows;
    if (!table.columns.empty()) rows.insert(rows.begin(), {table.columns, "", {}});
    std::vector<std::size_t> widths;
    for (doc::row& row : rows) {
      widths.resize(std::max(widths.size(), row.cells.size()));
      for (std::size_t i = 0; i < row.cells.size(); ++i) {
        row.cells[i] = terminal_text(row.cells[i]);
        widths[i] = std::max(widths[i], display_width(row.cells[i]));
      }
    }
    if (widths.empty()) return;
    const std::size_t figures =
        std::accumulate(widths.begin() + 1, widths.end(), 2 * widths.size());
    widths[0] =
        std::min(widths[0], std::max(page_width - std::min(figures, page_width), narrowest_name));
    for (const doc::row& row : rows)
      add_row(row, widths, !table.columns.empty() && &row == rows.data());
  }

  void add_row(const doc::row& row, const std::vector<std::size_t>& widths, bool is_header) {
    const std::string indent = spaces(indent_step);
    std::string name = row.cells[0];
    if (display_width(name) > widths[0])
      wrapped(std::exchange(name, ""), indent, indent + indent, doc::tone::plain);
    std::string cells = indent + name + padding(name, widths[0]);
    for (std::size_t i = 1; i < row.cells.size(); ++i)
      cells += "  " + padding(row.cells[i], widths[i]) + row.cells[i];
    if (row.bar) {
      cells += "  ";
      for (long i = 0; i < std::lround(*row.bar * bar_width); ++i) cells += "█";
    }
    line(cells, is_header ? doc::tone::quiet : row.voice);
    wrapped(row.detail, indent + indent, indent + indent, doc::tone::quiet);
  }

  void add(const doc::listing& listing) {
    const auto add_cells = [&](const std::vector<std::string>& cells, doc::tone voice) {
      std::string joined;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        const std::string safe = terminal_text(cells[i]);
        joined += (i == 0 || i + 1 == cells.size() ? "  " : " ") +
                  padding(safe, listing.columns[i].second) + safe;
      }
      line(joined, voice);
    };
    add_cells(listing.titles(), doc::tone::quiet);
    listing.each_row([&](const doc::row& row) { add_cells(row.cells, doc::tone::plain); });
  }

  void add(const auto& /*picture*/) {}

  bool colour_;
  const text_sink& write_;
  bool started_ = false;
};

}  // namespace

bool wants_colour(const output& destination) {
  const char* refusal = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return destination.is_terminal() && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void render_text(const doc::document& report, bool colour, const text_sink& write) {
  text_page out(colour, write);
  for (const doc::section& section : report) out.add(section);
}

}  // namespace kerntime
