#include "render/html_renderer.hpp"

#include <array>

#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "render/html_parts.hpp"

namespace kerntime {
namespace html {

std::string escaped(std::string_view raw) {
  std::string safe;
  for (const char c : terminal_text(raw)) {
    const bool special = c == '&' || c == '<' || c == '>' || c == '"' || c == '\'';
    special ? void(safe += text("&#{};", int{c})) : safe.push_back(c);
  }
  return safe;
}

}  // namespace html
namespace {

using html::escaped;

// These keep the page small, whatever was asked of the other formats.
constexpr std::size_t most_rows = 500;
constexpr std::size_t longest_cell = 400;

const char* class_of(doc::tone voice) {
  static constexpr std::array names{"plain", "strong", "alarm", "quiet", "good"};
  return names[static_cast<std::size_t>(voice)];
}

std::string cell_text(const std::string& raw) {
  const std::string safe = terminal_text(raw);
  const std::string_view front = front_columns(safe, longest_cell);
  return escaped(front) + (front.size() < safe.size() ? "…" : "");
}

class page {
 public:
  explicit page(const text_sink& write) : write_(write) {}

  void operator()(const doc::paragraph& p) const {
    if (p.text.empty()) return;
    write_(text("<p class=\"{}{}{}\">{}</p>\n", class_of(p.voice), p.bullet ? " bullet" : "",
                p.spaced ? " spaced" : "", escaped(p.text)));
  }

  void operator()(const doc::table& table) const {
    if (!table.rows.empty() && table.rows[0].bar) stacked_bar(table);
    rows(table.columns, [&](const std::function<void(const doc::row&)>& take) {
      for (const doc::row& one : table.rows) take(one);
    });
  }

  void operator()(const doc::listing& listing) const { rows(listing.titles(), listing.each_row); }

  void operator()(const doc::timeline& picture) { write_(html::drawn(picture, ++timelines_)); }
  void operator()(const doc::curves& picture) const { write_(html::drawn(picture)); }

  void operator()(const doc::histograms& pictures) const {
    write_("<div class=\"histograms\">");
    for (const doc::histogram& picture : pictures.each) write_(html::drawn(picture));
    write_("</div>\n");
  }

  void operator()(const doc::excerpt& source) const {
    const auto margin = [](const std::vector<std::string>& figures) {
      std::string html;
      for (const std::string& figure : figures) html += text("<b>{}</b>", escaped(figure));
      return html;
    };
    write_("<pre>");
    if (!source.margin_titles.empty())
      write_(text("<span>{}</span>", margin(source.margin_titles)));
    for (const doc::excerpt::line& line : source.lines) {
      const bool after_gap = &line != source.lines.data() && (&line)[-1].number + 1 != line.number;
      write_(text("<span class=\"{}{}\">{}<i>{}</i>{}</span>", line.marked ? "marked" : "plain",
                  after_gap ? " after-gap" : "", margin(line.margin), line.number,
                  escaped(line.text)));
    }
    write_("</pre>\n");
  }

 private:
  void stacked_bar(const doc::table& table) const {
    write_("<div class=\"stack\">");
    for (const doc::row& one : table.rows) {
      const std::string words = escaped(one.cells[0] + " " + one.cells[1]);
      write_(text(R"(<span class="{}" style="width:{}" title="{}">{}</span>)",
                  html::class_of(one.colour), html::percent(one.bar.value_or(0)), words,
                  one.bar >= 0.15 ? words : ""));
    }
    write_("</div>\n");
  }

  void rows(const std::vector<std::string>& titles, const auto& each_row) const {
    write_("<div class=\"scroll\"><table>");
    if (!titles.empty()) {
      write_("<tr>");
      for (const std::string& title : titles) write_(text("<th>{}</th>", cell_text(title)));
      write_("</tr>\n");
    }
    std::size_t count = 0;
    each_row([&](const doc::row& one) {
      if (count++ < most_rows) row(one);
    });
    write_("</table></div>\n");
    if (count > most_rows)
      (*this)(doc::paragraph{text("{} more rows are in the JSON and CSV.", count - most_rows), 0,
                             doc::tone::quiet});
  }

  void row(const doc::row& one) const {
    const std::string swatch =
        one.bar ? text("<b class=\"swatch {}\"></b>", html::class_of(one.colour)) : "";
    write_(text("<tr class=\"{}\"><td>{}{}", class_of(one.voice), swatch, cell_text(one.cells[0])));
    if (!one.detail.empty()) write_(text("<small>{}</small>", cell_text(one.detail)));
    for (std::size_t i = 1; i < one.cells.size(); ++i)
      write_("</td><td>" + cell_text(one.cells[i]));
    write_("</td></tr>\n");
  }

  const text_sink& write_;
  int timelines_ = 0;
};

}  // namespace

void render_html(const doc::document& report, const text_sink& write) {
  const bool titled = !report.empty() && !report[0].heading.empty();
  write(text(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<style>{}</style></head><body>
)",
             titled ? escaped(report[0].heading) : "kerntime", html::style_sheet));
  page out(write);
  for (const doc::section& section : report) {
    write("<section>");
    if (!section.heading.empty())
      write(text("<h{0} class=\"{1}\">{2}</h{0}>\n", &section == report.data() ? 1 : 2,
                 class_of(section.voice), escaped(section.heading)));
    for (const doc::block& block : section.blocks) std::visit(out, block);
    write("</section>\n");
  }
  write("</body></html>\n");
}

}  // namespace kerntime
