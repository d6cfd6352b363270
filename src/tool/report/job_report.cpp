#include "report/job_report.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cuda/kernel_names.hpp"
#include "render/scale.hpp"
#include "report/long_tables.hpp"
#include "report/run/run_document.hpp"

namespace kerntime {
namespace {

using doc::tone;

doc::section opening(const job_summary& job, bool all_rows) {
  const std::string_view program = job.command.empty() ? "the program" : file_name(job.command[0]);
  const std::string ranks =
      job.missing.empty()
          ? counted(job.size, "rank")
          : text("{} of {} ranks", count_text(job.ranks.size()), count_text(job.size));
  doc::section section{
      text("kerntime: {} took {} on {}", program, duration_text(job.wall.most), ranks),
      tone::strong,
      {}};
  if (job.wrong_timers() > 0) {
    section.heading += "; " + wrong_timers_text(job.wrong_timers(), job.timers.size());
    section.voice = tone::alarm;
  }
  const auto say = [&](std::string words) {
    section.blocks.emplace_back(doc::paragraph{std::move(words), 1});
  };
  if (!job.missing.empty())
    say(text("There is no usable recording of {}, so the figures are for the rest.",
             ranks_text(job.missing)));
  for (const auto* sentences : {&job.unreadable, &job.left_out}) {
    const std::size_t shown =
        all_rows ? sentences->size() : std::min(sentences->size(), rows_shown);
    for (const std::string& sentence : std::span(*sentences).first(shown))
      say("Left out: " + sentence);
    if (shown < sentences->size())
      say(text("{} left out; --all names them.",
               counted(sentences->size() - shown, "more file is", "more files are")));
  }
  for (const auto& [lack, on] : job.notices) say(text("On {}: {}", ranks_text(on), lack.message));
  if (job.wrong_timers() > 0)
    std::ranges::move(describe_timers(job.timers, all_rows), std::back_inserter(section.blocks));
  return section;
}

doc::section slowest_section(const job_summary& job, const slowest_rank& slowest) {
  const auto against = [](const excess& e) {
    return text("{}, against {} on the others", duration_text(e.there), duration_text(e.elsewhere));
  };
  const std::string rank = text("{} ({})", slowest.rank, slowest.host_name);
  doc::section section{
      slowest.stands_out ? "The slowest rank is " + rank : "No rank stands out as slow",
      tone::strong,
      {}};
  const auto say = [&](std::string words, bool bullet = false, tone voice = tone::plain) {
    section.blocks.emplace_back(doc::paragraph{std::move(words), 1, voice, bullet});
  };
  const bool waits_seen = std::ranges::any_of(job.ranks, [](auto& r) { return r.waiting > 0ns; });
  const char* measure = waits_seen ? "Apart from waiting for other ranks, it takes" : "It takes";
  if (slowest.by_gpu_work)
    measure = "The ranks take about as long, but launching and waiting for its GPU work takes";
  if (job.is_light)
    measure = "In light recordings, only the ranks' kernels can be compared. Its own take about";
  say(text("{}{} {}.", slowest.stands_out ? "" : text("The slowest is {}. ", rank), measure,
           against(slowest.own_work)));
  for (const excess& line : slowest.ledger_lines)
    say(text("{}: {}", words_for_line(line.name), against(line)), true);
  for (const excess& kernel : slowest.kernels)
    say(text("the kernel {}: {}", abbreviated(kernel.name, narrow_name_columns), against(kernel)),
        true);
  if (!waits_seen && !job.is_light)
    say("No MPI call or NCCL kernel was seen, so time spent waiting for other ranks counts as a "
        "rank's own.",
        false, tone::quiet);
  return section;
}

doc::row spread_row(std::string name, const across_ranks& spread) {
  return {{std::move(name), duration_text(spread.least), duration_text(spread.median),
           duration_text(spread.most), std::to_string(spread.most_rank)},
          "",
          {}};
}

const std::vector<std::string> spread_columns{"", "least", "median", "most", "on rank"};

doc::section ledger_section(const job_summary& job, bool with_pictures) {
  std::vector<category_names> lines(categories.begin(), categories.end());
  const auto spread = [&](const category_names& line) {
    return job.lines[static_cast<std::size_t>(line.which)];
  };
  std::erase_if(lines, [&](auto& line) { return spread(line).most == 0ns; });
  std::ranges::stable_sort(lines, std::greater{}, [&](auto& line) { return job.mean[line.which]; });
  doc::table table{spread_columns, {}};
  for (const category_names& line : lines)
    table.rows.push_back(spread_row(std::string(line.words), spread(line)));
  table.rows.push_back(spread_row("the whole run", job.wall));
  if (job.gpu_busy.most > 0ns) table.rows.push_back(spread_row("GPU busy", job.gpu_busy));

  doc::section section{
      job.is_light ? "Where each rank's traced windows went" : "Where each rank's time went",
      tone::strong,
      {std::move(table)}};
  if (!with_pictures) return section;
  std::vector<duration> own(job.ranks.size());
  std::ranges::transform(job.ranks, own.begin(), &rank_summary::own_work);
  section.blocks.emplace_back(
      doc::paragraph{"The mean of the ranks:", 1, tone::plain, false, true});
  section.blocks.emplace_back(ledger_table(job.mean));
  section.blocks.emplace_back(
      doc::histograms{{histogram_of("Each rank's time, apart from waiting", own)}});
  return section;
}

doc::section kernel_section(const job_summary& job, bool all_rows) {
  const std::size_t shown =
      all_rows ? job.kernels.size() : std::min(job.kernels.size(), rows_shown);
  doc::table table{spread_columns, {}};
  const auto short_names =
      abbreviated(names_in(job.kernels), all_rows ? SIZE_MAX : narrow_name_columns);
  for (std::size_t k = 0; k < shown; ++k)
    table.rows.push_back(spread_row(short_names[k], job.kernels[k]));
  doc::section section{"Each rank's total for each kernel", tone::strong, {std::move(table)}};
  add_remainder(section, job.kernels.size() - shown);
  return section;
}

doc::section rank_section(const job_summary& job) {
  doc::table table{{"", "whole run", "own work", "waiting", "GPU busy"}, {}};
  for (const rank_summary& r : job.ranks) {
    table.rows.push_back(
        {{text("{} ({})", r.rank, r.host_name), duration_text(r.run.wall),
          duration_text(r.own_work()), duration_text(r.waiting), duration_text(r.gpu_busy)},
         "",
         {}});
  }
  return {"Each rank", tone::strong, {std::move(table)}};
}

doc::document describe_job(const job_summary& job, bool all_rows, bool with_pictures) {
  doc::document report{opening(job, all_rows)};
  if (job.slowest) report.push_back(slowest_section(job, *job.slowest));
  if (!job.slowest && job.ranks.size() > 1)
    report.push_back({text("The slowest rank is not known, since a signal cut some of the {} short",
                           count_text(job.size)),
                      tone::plain,
                      {}});
  report.push_back(ledger_section(job, with_pictures));
  if (all_rows || job.ranks.size() <= rows_shown) report.push_back(rank_section(job));
  if (!job.timers.empty() && job.wrong_timers() == 0)
    report.push_back(sound_timers(job.timers, describe_timers(job.timers, all_rows)));
  if (!job.kernels.empty()) report.push_back(kernel_section(job, all_rows));
  return report;
}

}  // namespace

reportable forms_of(const job_summary& job, bool all_rows) {
  return {
      "a job of several ranks",
      [&job, all_rows](bool with_pictures) { return describe_job(job, all_rows, with_pictures); },
      [&](const text_sink& write) { render_json(job, write); },
      [&](const text_sink& write) { render_csv(job, write); }};
}

}  // namespace kerntime
