#include "render/markdown_renderer.hpp"

#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

std::string as_markdown(std::string_view raw) {
  std::string safe;
  for (const char c : terminal_text(trimmed(raw))) {
    const bool starts_a_block =
        (safe.empty() && (c == '-' || c == '+' || c == '=')) ||
        ((c == '.' || c == ')') && !safe.empty() && std::ranges::all_of(safe, is_digit));
    if (starts_a_block || contains("\\`*_[]<>|#~&!$@", {&c, 1})) safe += '\\';
    safe += c;
  }
  return safe;
}

class markdown {
 public:
  explicit markdown(const text_sink& write) : write_(write) {}

  void operator()(const doc::paragraph& p) const {
    const char* mark = p.voice == doc::tone::strong || p.voice == doc::tone::alarm ? "**" : "";
    if (!p.text.empty())
      write_(text("{}{}{}{}\n\n", p.bullet ? "- " : "", mark, as_markdown(p.text), mark));
  }

  void operator()(const doc::table& table) const {
    if (table.rows.empty()) return;
    header(table.columns.empty() ? std::vector<std::string>(table.rows[0].cells.size())
                                 : table.columns);
    for (const doc::row& one : table.rows) row(one);
    write_("\n");
  }

  void operator()(const doc::listing& listing) const {
    header(listing.titles());
    listing.each_row([&](const doc::row& one) { row(one); });
    write_("\n");
  }

  void operator()(const auto& /*picture*/) const {}

 private:
  void header(const std::vector<std::string>& titles) const {
    row({titles, "", {}});
    write_("|---|");
    for (std::size_t i = 1; i < titles.size(); ++i) write_("--:|");
    write_("\n");
  }

  void row(const doc::row& one) const {
    for (const std::string& cell : one.cells) {
      write_("| " + as_markdown(cell) +
             (&cell == one.cells.data() && !one.detail.empty() ? "<br>" + as_markdown(one.detail)
                                                               : "") +
             " ");
    }
    write_("|\n");
  }

  const text_sink& write_;
};

}  // namespace

void render_markdown(const doc::document& report, const text_sink& write) {
  for (const doc::section& section : report) {
    if (!section.heading.empty()) write(text("### {}\n\n", as_markdown(section.heading)));
    for (const doc::block& block : section.blocks) std::visit(markdown(write), block);
  }
}

}  // namespace kerntime
