#include "cli/write_report.hpp"

#include "report/markdown_renderer.hpp"
#include "report/run_json.hpp"

namespace kerntime::cli {

void write_report(const recording& recorded, const summary& run, const report_choices& choices,
                  output& destination, const std::string& footer) {
  const report_detail detail{choices.all, choices.launches ? &recorded : nullptr};
  const text_sink write = [&](std::string_view bytes) { destination.write(bytes); };
  if (choices.format == "json") return render_json(run, detail, write);
  doc::document report = describe_run(run, detail);
  if (!footer.empty())
    report.push_back({"", doc::tone::plain, {doc::paragraph{footer, 0, doc::tone::quiet}}});
  if (choices.format == "markdown") return render_markdown(report, write);
  render_text(report, wants_colour(destination), write);
}

}  // namespace kerntime::cli
