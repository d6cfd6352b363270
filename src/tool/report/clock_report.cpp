#include "report/clock_report.hpp"

#include "base/format.hpp"
#include "base/json_text.hpp"
#include "base/units.hpp"

namespace kerntime {
namespace {

doc::section gpu_methods(const clock_survey& survey) {
  if (survey.methods.empty())
    return {"GPU timing",
            doc::tone::strong,
            {doc::paragraph{text("Not measured: {}.", survey.why_no_gpu), 1}}};
  doc::table table{{"the kernel takes"}, {}};
  for (const duration length : survey.kernel_lengths) table.columns.push_back(time_text(length));
  table.columns.insert(table.columns.end(), {"error", "1% from"});
  for (const gpu_method& method : survey.methods) {
    doc::row row{{method.name}, "", {}};
    for (const duration reading : method.readings) row.cells.push_back(time_text(reading));
    const bool usable = method.shortest_to_1_percent > duration{};
    row.cells.insert(row.cells.end(), {usable ? time_text(method.error) : "any",
                                       usable ? time_text(method.shortest_to_1_percent) : "never"});
    table.rows.push_back(std::move(row));
  }
  return {text("Kernels of known length, by each method ({})", survey.gpu),
          doc::tone::strong,
          {std::move(table)}};
}

doc::document describe_clocks(const clock_survey& survey) {
  doc::table host{{"", "counts", "unit", "step seen", "a read costs"}, {}};
  for (const host_clock& clock : survey.host) {
    host.rows.push_back(
        {{clock.name, clock.counts, clock.unit, time_text(clock.resolution), time_text(clock.cost)},
         "",
         {}});
  }
  doc::section advice{"Which to use", doc::tone::strong, {}};
  for (const std::string& sentence : survey.recommendation)
    advice.blocks.emplace_back(doc::paragraph{sentence, 1, doc::tone::plain, true});
  return {{"Host clocks", doc::tone::strong, {std::move(host)}},
          gpu_methods(survey),
          std::move(advice)};
}

std::string clocks_json(const clock_survey& survey) {
  const auto counts = [](const std::vector<duration>& times) {
    return json_list(times, [](duration time) { return time.count(); });
  };
  json all{{"schema", "kerntime.clocks/1"},
           {"host", json::array()},
           {"gpu", nullptr},
           {"recommendation", survey.recommendation}};
  for (const host_clock& clock : survey.host) {
    all["host"].push_back({{"name", clock.name},
                           {"counts", clock.counts},
                           {"unit", clock.unit},
                           {"resolution_ns", clock.resolution.count()},
                           {"cost_ns", clock.cost.count()}});
  }
  if (!survey.methods.empty())
    all["gpu"] = {{"name", survey.gpu}, {"kernel_lengths_ns", counts(survey.kernel_lengths)}};
  for (const gpu_method& method : survey.methods) {
    const bool usable = method.shortest_to_1_percent > duration{};
    all["gpu"]["methods"].push_back(
        {{"name", method.name},
         {"readings_ns", counts(method.readings)},
         {"error_ns", usable ? json(method.error.count()) : json()},
         {"shortest_to_1_percent_ns",
          usable ? json(method.shortest_to_1_percent.count()) : json()}});
  }
  return json_text(all) + "\n";
}

}  // namespace

reportable forms_of(const clock_survey& survey) {
  return {"a survey of clocks", [&](bool /*with_pictures*/) { return describe_clocks(survey); },
          [&](const text_sink& write) { write(clocks_json(survey)); }};
}

}  // namespace kerntime
