#include "report/diff_report.hpp"

#include "base/format.hpp"
#include "base/json_text.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cuda/kernel_names.hpp"
#include "render/csv_writer.hpp"
#include "report/long_tables.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

using doc::tone;
using enum change_verdict;

constexpr std::size_t quiet_rows_shown = 20;

std::string share_text(double share) {
  if (share >= 9) return three_digits(share + 1) + "×";
  const double percent = std::abs(share) < 0.0005 ? 0 : 100 * share;
  return std::abs(percent) < 9.95 ? text("{:+.1f}%", percent) : text("{:+.0f}%", percent);
}

std::string gate_text(const difference& found) {
  return text("{:g}%", 100 * found.options.fail_above.value_or(0));
}

doc::section opening(const difference& found) {
  std::vector<std::string> counts;
  for (const change_verdict verdict : {slower, faster, same, unclear}) {
    if (found.count(verdict) > 0)
      counts.push_back(text("{} {}", count_text(found.count(verdict)), name_of(verdict)));
  }
  if (counts.empty()) counts = {"nothing is timed in both"};
  const std::size_t failures = found.gate_failures();
  doc::section section{
      "kerntime: " + joined(counts, ", "), found.fails_gate() ? tone::alarm : tone::strong, {}};
  if (failures > 0) {
    section.heading +=
        text("; {} the {} gate", counted(failures, "fails", "fail"), gate_text(found));
  } else if (found.lacks_evidence()) {
    section.heading += text("; the {} gate fails for lack of evidence", gate_text(found));
  } else if (found.options.fail_above) {
    section.heading += text("; the {} gate is passed", gate_text(found));
  }
  section.blocks.emplace_back(
      doc::paragraph{text("From {} to {}", found.old_file, found.new_file), 1, tone::quiet});
  for (const std::string& warning : found.warnings)
    section.blocks.emplace_back(doc::paragraph{"Warning: " + warning, 1, tone::plain, true});
  if (failures == 0 && found.lacks_evidence())
    section.blocks.emplace_back(
        doc::paragraph{"To pass on what could be compared, add --allow-incomplete.", 1});
  const auto noisy = static_cast<std::size_t>(
      std::ranges::count_if(found.changes, &change::may_pass_gate_by_noise));
  if (noisy > 0)
    section.blocks.emplace_back(
        doc::paragraph{text("{} above the gate but within the noise, so not counted against it.",
                            counted(noisy, "change is", "changes are")),
                       1, tone::plain, true});
  return section;
}

doc::row change_row(const change& c, const std::string& name) {
  std::string detail = c.remark;
  if (c.fails_gate) detail += detail.empty() ? "fails the gate" : "; fails the gate";
  doc::row row{{name, time_text(c.before), time_text(c.after), share_text(c.share),
                c.high ? text("{} to {}", share_text(c.low), share_text(*c.high))
                       : (c.low > -1 ? share_text(c.low) + " or more" : "too short"),
                name_of(c.verdict)},
               detail,
               {}};
  if (c.verdict == slower) row.voice = tone::alarm;
  if (c.verdict == faster) row.voice = tone::good;
  return row;
}

// What has measurably changed is always shown.
doc::section group_section(std::span<const change> changes, bool all_rows) {
  doc::table table{{"", "old", "new", "change", "95% interval", ""}, {}};
  const auto short_names = abbreviated(names_in(changes), all_rows ? SIZE_MAX : name_columns);
  std::size_t quiet = 0;
  for (const change& c : changes) {
    if (all_rows || c.verdict == slower || c.verdict == faster || quiet++ < quiet_rows_shown)
      table.rows.push_back(
          change_row(c, short_names[static_cast<std::size_t>(&c - changes.data())]));
  }
  doc::section section{changes[0].group, tone::strong, {std::move(table)}};
  add_remainder(section, quiet - std::min(quiet, quiet_rows_shown));
  return section;
}

doc::section lone_section(const char* heading, const std::vector<lone_figure>& figures,
                          bool all_rows) {
  doc::section section{heading, tone::strong, {}};
  std::size_t quiet = 0;
  for (const lone_figure& one : figures) {
    if (!all_rows && !one.fails_gate && quiet++ >= quiet_rows_shown) continue;
    const std::string about = one.problem.empty() && one.time ? time_text(*one.time) : one.problem;
    section.blocks.emplace_back(doc::paragraph{
        text("{}{}{}{}", abbreviated(one.name, name_columns), about.empty() ? "" : ": ", about,
             one.fails_gate ? " (fails the gate)" : ""),
        1, one.fails_gate ? tone::alarm : tone::plain, true});
  }
  add_remainder(section, quiet - std::min(quiet, quiet_rows_shown));
  return section;
}

auto lone_lists(const difference& found) {
  return std::array{std::tuple("Not timed in both", "untimed", &found.untimed),
                    std::tuple("Added", "added", &found.added),
                    std::tuple("Removed", "removed", &found.removed)};
}

doc::document describe(const difference& found, bool all_rows) {
  doc::document report{opening(found)};
  for (auto first = found.changes.begin(); first != found.changes.end();) {
    const auto last =
        std::find_if(first, found.changes.end(), [&](auto& c) { return c.group != first->group; });
    report.push_back(group_section({std::exchange(first, last), last}, all_rows));
  }
  for (const auto& [heading, key, figures] : lone_lists(found)) {
    if (!figures->empty()) report.push_back(lone_section(heading, *figures, all_rows));
  }
  std::string method =
      text("A change is called when it is {:g} times its margin of error, or surely above 10%.",
           verdict_margin);
  if (found.options.noise) {
    method += text(" The intervals allow {:g}% for the noise between processes.",
                   100 * *found.options.noise);
  } else if (found.noise_is_assumed) {
    method += text(
        " One process cannot show the noise between processes, so the intervals allow for a usual "
        "amount: {:g}% for kernels, and at least {:g}% on the host. --noise sets your own; a "
        "benchmark's --processes 5 measures it.",
        100 * gpu_noise.share, 100 * host_noise.share);
  }
  report.push_back({"", tone::plain, {doc::paragraph{method, 0, tone::quiet}}});
  return report;
}

json if_known(const std::optional<double>& value) { return value ? json(*value) : json(); }

std::optional<double> count_of(std::optional<duration> time) {
  return time ? std::optional(time->count()) : std::nullopt;
}

json as_json(const difference& found) {
  json all{{"schema", "kerntime.diff/1"},
           {"old", found.old_file},
           {"new", found.new_file},
           {"fail_above", if_known(found.options.fail_above)},
           {"gate_failed", found.fails_gate()},
           {"complete", found.gaps.empty()},
           {"warnings", found.warnings}};
  all["changes"] = json_list(found.changes, [](const change& c) {
    return json{{"group", c.group},           {"name", c.name},
                {"old_ns", c.before.count()}, {"new_ns", c.after.count()},
                {"change", c.share},          {"low", c.low},
                {"high", if_known(c.high)},   {"verdict", name_of(c.verdict)},
                {"fails_gate", c.fails_gate}, {"remark", or_null(c.remark)}};
  });
  for (const auto& [heading, key, figures] : lone_lists(found)) {
    all[key] = json_list(*figures, [](const lone_figure& one) {
      return json{{"name", one.name},
                  {"time_ns", if_known(count_of(one.time))},
                  {"problem", or_null(one.problem)},
                  {"fails_gate", one.fails_gate}};
    });
  }
  return all;
}

void render_csv(const difference& found, const text_sink& write) {
  csv_writer csv(write, "group,name,verdict,old_ns,new_ns,change,low,high,fails_gate,remark");
  for (const change& c : found.changes) {
    csv.words(c.group)
        .words(c.name)
        .words(name_of(c.verdict))
        .number(c.before.count())
        .number(c.after.count());
    csv.number(c.share)
        .number(c.low)
        .number(c.high)
        .count(c.fails_gate ? 1 : 0)
        .words(c.remark)
        .end_row();
  }
  for (const auto& [heading, key, figures] : lone_lists(found)) {
    const bool is_old = figures == &found.removed;
    for (const lone_figure& one : *figures) {
      csv.skip(1)
          .words(one.name)
          .words(key)
          .skip(is_old ? 0 : 1)
          .number(count_of(one.time))
          .skip(is_old ? 4 : 3);
      csv.count(one.fails_gate ? 1 : 0).words(one.problem).end_row();
    }
  }
  for (const std::string& warning : found.warnings)
    csv.skip(2).words("warning").skip(6).words(warning).end_row();
}

}  // namespace

reportable forms_of(const difference& found, bool all_rows) {
  return {"a difference",
          [&found, all_rows](bool /*with_pictures*/) { return describe(found, all_rows); },
          [&](const text_sink& write) { write(json_text(as_json(found)) + "\n"); },
          [&](const text_sink& write) { render_csv(found, write); }};
}

}  // namespace kerntime
