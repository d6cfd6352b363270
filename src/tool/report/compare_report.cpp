#include "report/compare_report.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "model/category.hpp"
#include "render/csv_writer.hpp"
#include "render/scale.hpp"
#include "report/run/run_document.hpp"
#include "results/bench_report.hpp"
#include "results/google_benchmark.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

using doc::tone;

constexpr duration shortest_reliable = 1ms;

void say(doc::section& section, std::string words, bool bullet = false, tone voice = tone::plain) {
  section.blocks.emplace_back(doc::paragraph{std::move(words), 1, voice, bullet});
}

// Estimates come from one recorded run, and deserve no third digit.
std::string rough_factor(double speedup) {
  const double size = std::max(speedup, 1 / speedup);
  if (size < 1.05) return "about as fast";
  return text("about {} times as {}", rough_size_text(size), speedup > 1 ? "fast" : "slow");
}

std::string called(const command_result& one) {
  return contains(one.name, " ") ? text("'{}'", one.name) : one.name;
}

std::string headline(const command_result& one, const command_result& baseline) {
  if (!one.mismatch.empty())
    return text("{} does not give the same output as {}", called(one), called(baseline));
  if (one.speedup.value == 0)
    return text("{} could not be compared with {}", called(one), called(baseline));
  if (std::min(one.time.samples.size(), baseline.time.samples.size()) < 3)
    return text("{} against {}: too few runs to tell", called(one), called(baseline));
  const bool failed = one.failures + baseline.failures > 0;
  return text("{} against {}{}: {}", called(one), called(baseline),
              failed ? ", with runs that failed" : "", factor_text(one.speedup));
}

doc::section verdict_section(const command_result& one, const command_result& baseline) {
  doc::section section{
      headline(one, baseline), one.mismatch.empty() ? tone::strong : tone::alarm, {}};
  if (!one.mismatch.empty())
    say(section, text("Nothing was timed, because {} --tolerance allows for rounding, and "
                      "--ignore-lines for a program's own timings.",
                      one.mismatch));
  if (one.speedup_without_startup == 0) return section;
  say(section,
      "That is the whole program, measured. It is the figure to quote, since it is what someone "
      "who runs the program waits for.");
  say(section,
      text("Estimate, without CUDA's start-up and exit: {}. That is fair only for a process that "
           "starts once and does this work many times.",
           rough_factor(one.speedup_without_startup)),
      true);
  if (one.ratio_to_kernel_time > 0) {
    const bool both = one.recorded.used_cuda && baseline.recorded.used_cuda;
    say(section,
        text("Estimate, by kernel time alone: {}. {}", rough_factor(one.ratio_to_kernel_time),
             both ? "That is fair for the kernels, and says nothing of copies or host code."
                  : "Do not quote that as a speed-up: it sets all of one program against part of "
                    "the other, without its copies or host code."),
        true);
  }
  return section;
}

doc::section times_section(const comparison& compared, bool with_pictures) {
  doc::table table{{"", "median", "95%", "least", "most", "CPU time", "runs"}, {}};
  doc::section section{"Whole runs, untraced", tone::strong, {}};
  doc::histograms pictures;
  for (const command_result& one : compared.commands) {
    const std::vector<duration>& samples = one.time.samples;
    if (samples.empty()) continue;
    table.rows.push_back(
        {{one.name, time_text(one.time.median), margin_text(one.time),
          time_text(std::ranges::min(samples)), time_text(std::ranges::max(samples)),
          time_text(one.cpu_time), count_text(samples.size())},
         text("first run {}, quartiles {} apart", time_text(one.first_run),
              time_text(one.time.spread)),
         {}});
    if (one.shell_startup > duration{})
      table.rows.back().detail += text(", less {} for its shell", time_text(one.shell_startup));
    if (with_pictures && samples.size() > 2)
      pictures.each.push_back(histogram_of(one.name, samples));

    const auto note = [&](const std::string& words) {
      say(section, text("{}: {}", one.name, words), true);
    };
    if (const std::string why = explain_variation(one.time, {}); !why.empty()) note(why);
    if (one.failures > 0) note(text("It failed in {}.", counted(one.failures, "run")));
    if (one.time.median < shortest_reliable)
      note("It is so short that most of its time is that of starting a process.");
  }
  section.blocks.insert(section.blocks.begin(), {std::move(table), std::move(pictures)});
  return section;
}

doc::table recorded_ledger(const recorded_account& account) {
  const bool several = account.wall.samples.size() > 1;
  doc::table table;
  if (several) table.columns = {"", "median", "least", "most", "share of spread"};
  for (const recorded_line& line : account.ledger) {
    doc::row row{{words_for_line(line.name), time_text(line.median)}, "", {}};
    if (several) {
      row.cells.insert(row.cells.end(),
                       {time_text(line.least), time_text(line.most),
                        line.share_of_spread > 0 ? percent_text(line.share_of_spread) : "none"});
    } else if (account.wall.median > duration{}) {
      row.bar = std::clamp(line.median / account.wall.median, 0.0, 1.0);
      row.cells.push_back(percent_text(*row.bar));
      row.colour = static_cast<doc::ink>(line_named(line.name).which);
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

std::string tracing_text(const recorded_account& account, const estimate& untraced) {
  const factor& f = account.tracing;
  const std::string times = text("a recorded run takes {}, against {}",
                                 time_text(account.wall.median), time_text(untraced.median));
  const std::string range =
      text("{:+}% to {:+}%", std::lround(100 * (f.low - 1)), std::lround(100 * (f.high - 1)));
  if (f.low < 1.005) return text("Tracing does not measurably slow it ({}): {}.", range, times);
  return text("Tracing slows it by about {} ({}): {}.", percent_text(f.value - 1), range, times);
}

doc::section recorded_section(const command_result& one) {
  const recorded_account& account = one.recorded;
  const std::size_t runs = account.wall.samples.size();
  doc::section section{runs > 1 ? text("{} recorded runs of {}", runs, called(one))
                                : text("A recorded run of {}{}", called(one),
                                       runs == 1 ? ": " + time_text(account.wall.median) : ""),
                       tone::strong,
                       {}};
  if (!account.problem.empty()) say(section, "Nothing is estimated from it. " + account.problem);
  if (runs == 0) return section;
  const auto largest =
      std::ranges::max_element(account.ledger, {}, &recorded_line::share_of_spread);
  if (runs > 1 && largest != account.ledger.end())
    say(section,
        text("The largest part of their spread comes from {}.", words_for_line(largest->name)));
  section.blocks.emplace_back(recorded_ledger(account));
  if (account.tracing.value > 0) say(section, tracing_text(account, one.time));
  if (account.used_cuda && account.problem.empty())
    say(section, text("Without CUDA's start-up and exit it takes about {}. Kernels ran for {}.",
                      time_text(account.without_startup), time_text(account.kernel_time)));
  if (account.wrong_timers > 0)
    say(section,
        text("In its own timing, {}; 'kerntime run' says why.",
             wrong_timers_text(account.wrong_timers, account.timers)),
        false, tone::alarm);
  return section;
}

std::string method_text(const comparison& compared) {
  const std::string precision = text("±{:g}%", 100 * compared.precision);
  std::string words = "The runs asked for were made.";
  if (compared.ended == stop_reason::precision)
    words = text("It stopped on reaching {}.", precision);
  if (compared.ended == stop_reason::time_limit)
    words = text(
        "It stopped at the time limit of {} for each command, short of {}; --time-limit raises it.",
        time_text(compared.time_limit), precision);
  if (compared.ended == stop_reason::interrupted)
    words = "It was interrupted; these are the results so far.";
  if (compared.commands.size() > 1)
    words +=
        compared.outputs_checked
            ? " The outputs agree."
            : " No output was checked. --check-output compares the lines that the commands print.";
  if (!compared.cpu.empty()) words += text(" CPU: {}.", compared.cpu);
  return compared.gpu.empty() ? words : text("{} GPU: {}.", words, compared.gpu);
}

doc::document describe(const comparison& compared, bool with_pictures) {
  doc::document report;
  const std::span commands(compared.commands);
  if (commands.size() == 1 && commands[0].time) {
    const estimate& time = commands[0].time;
    report.push_back(
        {text("{} takes {}", called(commands[0]), time_text(time.median)), tone::strong, {}});
    if (time.samples.size() > 2)
      report[0].heading += text(" ({} to {})", time_text(time.low), time_text(time.high));
  }
  for (std::size_t c = 1; c < commands.size(); ++c) {
    if (commands[c].time || !commands[c].mismatch.empty())
      report.push_back(verdict_section(commands[c], commands[0]));
  }
  if (report.empty()) report.push_back({"nothing was timed", tone::strong, {}});
  report[0].heading.insert(0, "kerntime: ");
  if (compared.ended == stop_reason::mismatch) return report;
  if (std::ranges::any_of(commands, [](auto& one) { return bool(one.time); }))
    report.push_back(times_section(compared, with_pictures));
  for (const command_result& one : commands) {
    const recorded_account& account = one.recorded;
    if (account.used_cuda || !account.problem.empty() || account.wrong_timers > 0 ||
        account.wall.samples.size() > 1)
      report.push_back(recorded_section(one));
  }
  report.push_back({"", tone::plain, {doc::paragraph{method_text(compared), 0, tone::quiet}}});
  return report;
}

void render_csv(const comparison& compared, const text_sink& write) {
  csv_writer csv(
      write,
      "name,command,runs,median_ns,low_ns,high_ns,spread_ns,cpu_time_ns,speedup,speedup_low,"
      "speedup_high,speedup_without_startup,ratio_to_kernel_time,problem");
  for (const command_result& one : compared.commands) {
    csv.words(one.name).words(one.command).count(one.time.samples.size());
    for (const duration time :
         {one.time.median, one.time.low, one.time.high, one.time.spread, one.cpu_time})
      csv.number(one.time ? std::optional(time.count()) : std::nullopt);
    for (const double value : {one.speedup.value, one.speedup.low, one.speedup.high,
                               one.speedup_without_startup, one.ratio_to_kernel_time})
      csv.number(value > 0 ? std::optional(value) : std::nullopt);
    csv.words(one.mismatch).end_row();
  }
}

}  // namespace

reportable forms_of(const comparison& compared) {
  const auto as_benchmarks = [&](const text_sink& write) {
    std::vector<exported_benchmark> rows;
    rows.reserve(compared.commands.size());
    for (const command_result& one : compared.commands)
      rows.push_back({one.name, one.time.samples, one.time.median, one.cpu_time, one.mismatch,
                      one.mismatch.empty()});
    render_google_benchmark(rows, write);
  };
  return {"a comparison of commands",
          [&](bool with_pictures) { return describe(compared, with_pictures); },
          [&](const text_sink& write) { write(to_json(compared) + "\n"); },
          [&](const text_sink& write) { render_csv(compared, write); },
          nullptr,
          as_benchmarks};
}

}  // namespace kerntime
