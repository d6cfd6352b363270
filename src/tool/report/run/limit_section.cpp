// What limits each of a run's kernels.
#include "cuda/kernel_names.hpp"
#include "cuda/limits.hpp"
#include "render/roofline_chart.hpp"
#include "report/long_tables.hpp"
#include "report/run/run_document.hpp"

namespace kerntime {
namespace {

constexpr std::size_t dots_drawn = 5;

doc::row resources_row(const kernel_limit& limit, std::string name) {
  const auto size = [](std::size_t bytes) { return bytes_text(static_cast<double>(bytes)); };
  return {{std::move(name), std::to_string(limit.registers),
           limit.local_bytes ? size(*limit.local_bytes) : "?", size(limit.shared_bytes),
           percent_text(limit.occupancy.value_or(0)), limit.occupancy_cap,
           text("{:.2f}", limit.waves.value_or(0))},
          "",
          {}};
}

// A recording does not say how many FLOPs a kernel did, so both axes are in shares of the peaks.
void add_roofline(doc::section& section, const std::vector<kernel_summary>& kernels,
                  const std::vector<std::string>& short_names) {
  roofline_figures figures{
      "Roofline: the busiest compute unit's share of its peak, against that share over the "
      "memory's",
      1,
      {{"the card's roof", 1}},
      {},
      [](double share) { return text("{:.3g}%", 100 * share); }};
  for (std::size_t k = 0; k < kernels.size() && figures.dots.size() < dots_drawn; ++k) {
    const kernel_limit& limit = kernels[k].limit;
    if (limit.compute_share && limit.dram_share)
      figures.dots.push_back({short_names[k],
                              *limit.compute_share / std::max(*limit.dram_share, 1e-3),
                              *limit.compute_share});
  }
  if (auto chart = roofline_chart(std::move(figures)))
    section.blocks.emplace_back(std::move(*chart));
}

}  // namespace

void add_verdicts(doc::document& report, const summary& run, const report_detail& detail) {
  if (run.kernels.empty() || (run.kernels[0].limit.bound == limited_by::unknown &&
                              run.kernels[0].limit.why_unknown.empty()))
    return;
  const std::size_t shown = shown_of(run.kernels.size(), detail.all_rows);
  const auto short_names = abbreviated(names_in(run.kernels), narrow_name_columns);
  doc::section& section =
      report.emplace_back(doc::section{"What limits each kernel", doc::tone::strong, {}});
  for (std::size_t k = 0; k < shown; ++k) {
    const kernel_summary& kernel = run.kernels[k];
    const bool is_known = kernel.limit.bound != limited_by::unknown;
    section.blocks.emplace_back(doc::paragraph{
        text("{}{} ({} of kernel time) {}.", short_names[k],
             kernel.shapes_vary ? ", in its costliest shape" : "",
             percent_text(ratio(kernel.total, run.all_kernels.total)), verdict_text(kernel.limit)),
        1, is_known ? doc::tone::plain : doc::tone::quiet, true});
    if (is_known)
      section.blocks.emplace_back(doc::paragraph{
          counts_text(kernel.limit) + " " + kernel.limit.advice, 2, doc::tone::quiet});
  }
  add_remainder(section, run.kernels.size() - shown);
  if (run.pictures) add_roofline(section, run.kernels, short_names);
}

void add_resources(doc::document& report, const summary& run, const report_detail& detail) {
  const std::size_t shown = shown_of(run.kernels.size(), detail.all_rows);
  const auto short_names = abbreviated(names_in(run.kernels), name_columns);
  doc::table table{{"", "registers", "local", "shared", "occupancy", "capped by", "waves"}, {}};
  for (std::size_t k = 0; k < shown; ++k) {
    if (run.kernels[k].limit.occupancy)
      table.rows.push_back(resources_row(run.kernels[k].limit, short_names[k]));
  }
  if (table.rows.empty()) return;
  report.push_back({"How the kernels fit the card", doc::tone::strong, {std::move(table)}});
  if (std::ranges::any_of(std::span(run.kernels).first(shown),
                          [](auto& k) { return !k.limit.fills_card.value_or(true); }))
    report.back().blocks.emplace_back(
        doc::paragraph{"A grid of less than one wave cannot fill the card.", 1, doc::tone::quiet});
  add_remainder(report.back(), run.kernels.size() - shown);
}

}  // namespace kerntime
