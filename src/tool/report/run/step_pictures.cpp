#include <map>

#include "base/strings.hpp"
#include "render/scale.hpp"
#include "report/long_tables.hpp"
#include "report/run/light_text.hpp"
#include "report/run/step_sections.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_files_quoted = 6;

doc::curves step_times_chart(const loop_summary& steps) {
  const auto mean = [](const step_group& group) { return per(group.total, group.steps); };
  nanos least = never, most = 1ns;
  for (const step_group& group : steps.groups) {
    least = std::min(least, std::max(mean(group), 1ns));
    most = std::max(most, group.longest);
  }
  const log_scale up(as_double(least) / 1.5, as_double(most) * 1.5);
  const auto across = [&](u64 number) {
    return static_cast<double>(number) / static_cast<double>(steps.found.count - 1);
  };
  const bool is_grouped = steps.groups[0].steps > 1;
  doc::curves chart{"Step time over the run", {}, {}, {{is_grouped ? "mean" : "step", {}}}, {}};
  if (is_grouped)
    chart.each.push_back({text("the longest of {}", count_text(steps.groups[0].steps)), {}});
  for (const u64 quarter : {0U, 1U, 2U, 3U}) {
    const u64 number = (steps.found.count - 1) * quarter / 4;
    chart.across.push_back({across(number), "step " + count_text(number + 1)});
  }
  for (const double time : up.round_values())
    chart.up.push_back({up.position(time), time_text(duration(time))});
  for (const step_group& group : steps.groups) {
    for (std::size_t curve = 0; curve < chart.each.size(); ++curve) {
      const nanos time = std::max(curve == 0 ? mean(group) : group.longest, 1ns);
      chart.each[curve].points.push_back(
          {across(group.first.number), up.position(as_double(time)),
           text("{}step {}: {}", is_grouped ? "from " : "", count_text(group.first.number + 1),
                duration_text(time))});
    }
  }
  if (steps.found.warm_up > 0)
    chart.markers.push_back({across(steps.found.warm_up), "warm-up ends"});
  return chart;
}

// The lines that cost something, with their neighbours.
void add_source(doc::document& report, const summary& run) {
  const loop_summary* steps = main_loop(run);
  const u64 count = steps != nullptr ? steps->measured : 1;
  std::vector<std::string> files;
  std::map<std::pair<std::string, u32>, line_cost> costs;
  for (const line_summary& line : steps != nullptr ? steps->lines : run.lines) {
    const source_location& where = line.place.where;
    if (line.place.code.empty()) continue;
    costs[{where.file, where.line}] += line;
    if (std::ranges::count(files, where.file) == 0) files.push_back(where.file);
  }
  if (files.empty()) return;
  doc::section section{
      text("The source, with the time {}", steps != nullptr ? "in one step" : "in the run"),
      doc::tone::strong,
      {}};
  for (const std::string& file :
       std::span(files).first(std::min(files.size(), most_files_quoted))) {
    doc::excerpt quoted{{}, {"host", "GPU work", "GPU idle"}};
    for (const auto& [place, code] : run.pictures->source) {
      const auto near = costs.lower_bound({file, place.second - std::min(place.second, 2U)});
      if (place.first != file || near == costs.end() ||
          near->first > std::pair(file, place.second + 2))
        continue;
      const bool is_advised =
          std::ranges::any_of(run.suggestions, [&, &at = place](const advice& given) {
            return std::pair(given.place.where.file, given.place.where.line) == at;
          });
      doc::excerpt::line line{place.second, code, is_advised, {"", "", ""}};
      if (const auto own = costs.find(place); own != costs.end()) {
        std::ranges::transform(
            std::array{own->second.host, own->second.gpu_work, own->second.gpu_idle},
            line.margin.begin(), [&](nanos time) {
              return per(time, count) > 0ns ? duration_text(per(time, count)) : "";
            });
      }
      quoted.lines.push_back(std::move(line));
    }
    section.blocks.emplace_back(doc::paragraph{file, 1, doc::tone::quiet});
    section.blocks.emplace_back(std::move(quoted));
  }
  report.push_back(std::move(section));
}

}  // namespace

void add_step_pictures(doc::document& report, const summary& run) {
  const loop_summary* steps = main_loop(run);
  if (const auto& typical = run.pictures->typical_step) {
    report.push_back(
        {"A typical step",
         doc::tone::strong,
         {timeline_from_its_start(*typical),
          doc::paragraph{"The critical path is the chain of host code and GPU work that the step's "
                         "end waits for. Making anything else quicker gains nothing.",
                         1, doc::tone::quiet}}});
    if (!steps->quiet) report.back().blocks.emplace_back(step_times_chart(*steps));
    if (steps->quiet && steps->quiet->over_time.size() > 1)
      report.back().blocks.emplace_back(quiet_steps_chart(*steps->quiet));
  }
  add_source(report, run);
}

}  // namespace kerntime
