#include "report/run/step_sections.hpp"

#include "base/safe_text.hpp"
#include "base/strings.hpp"
#include "report/long_tables.hpp"
#include "report/run/light_text.hpp"

namespace kerntime {
namespace {

constexpr std::size_t quoted_columns = 46;
constexpr double least_tracing_share_said = 0.02, least_tracing_share_in_headline = 0.1;

std::string quoted(const user_line& line, std::size_t columns) {
  std::string name = line_name(line);
  const std::string code = terminal_text(std::string(trimmed(line.code)));
  if (name.empty() || code.empty()) return name;
  const std::size_t room = std::max<std::size_t>(columns - std::min(columns, name.size() + 2), 12);
  const std::string_view front = front_columns(code, room - 1);
  return text("{}  {}{}", name, front, front.size() < code.size() ? "…" : "");
}

std::string gain_text(const predicted_gain& gain) {
  return text("{} {} ({})", gain.is_bound ? "up to" : "about", duration_text(gain.per_step),
              percent_text(gain.share));
}

std::string place_of_loop(const loop_summary& steps) {
  if (!steps.range.empty()) return text(" of the range \"{}\"", steps.range);
  const source_location &first = steps.first.where, &last = steps.last.where;
  if (line_name(steps.first).empty()) return "";
  return text(" {} {}{}", first.line != 0 ? "at" : "in", line_name(steps.first),
              last.file == first.file && last.line > first.line ? text("-{}", last.line) : "");
}

std::string why_no_advice(const loop_summary& steps) {
  if (steps.has_unseen_order)
    return "No gain can be predicted, since the steps wait in ways that are not recorded, such as "
           "the host callbacks of JAX.";
  if (!steps.replayed)
    return "No gain can be predicted, since some of its GPU work was not recorded, or it makes too "
           "many calls to replay.";
  if (steps.is_benchmarkers)
    return "The steps are the repeats of a library's benchmark or tuner, so they get no advice.";
  if (steps.replayed->critical[static_cast<std::size_t>(critical_part::type::kernel)] >
      1 - least_gain)
    return text(
        "No change to its waits, allocations, copies, launches or host code would gain 5%. Only "
        "{} would help.",
        std::ranges::any_of(steps.lines, [](auto& line) { return line.launches > 0; }) ||
                steps.lines.empty()
            ? "quicker kernels"
            : "moving less data");
  return "kerntime found no change that would gain both 5% of a step and 1 ms of the run.";
}

std::string phases_text(const summary& run, const loop_summary& steps) {
  if (steps.quiet) return quiet_steps_text(steps, *steps.quiet);
  if (steps.may_be_longer || steps.unbroken < steps.measured)
    return text("Not all of the loop may have been recorded. These figures are from {}.",
                counted(steps.measured, "step"));
  const interval whole = steps.whole();
  std::vector<std::string> parts{text("{} before the loop", duration_text(whole.start))};
  if (steps.found.warm_up > 0)
    parts.push_back(text("{} in {}", duration_text(steps.steady.elapsed.start - whole.start),
                         counted(steps.found.warm_up, "warm-up step")));
  const nanos end = std::min(whole.end, run.run.wall);
  parts.push_back(text("{} in steady steps", duration_text(end - steps.steady.elapsed.start)));
  return text("The run took {}: {}, and {} after it.", duration_text(run.run.wall),
              joined(parts, ", "), duration_text(run.run.wall - end));
}

std::string untraced_text(const summary& run, const loop_summary& steps) {
  if (!steps.replayed ||
      ratio(steps.replayed->untraced, steps.mean()) >= 1 - least_tracing_share_said)
    return "";
  const step_replay& replayed = *steps.replayed;
  const std::string start = text(
      " Without tracing, the mean would be about {} ({} to {})", duration_text(replayed.untraced),
      duration_text(replayed.untraced_low), duration_text(replayed.untraced_high));
  static constexpr std::array bases{"assumed", "partly assumed", "calibrated"};
  // What a script's frames and getters cost is never measured.
  const std::size_t measured = std::size_t{run.costs.host_is_measured} + run.costs.gpu_is_measured;
  const char* basis = bases[std::min<std::size_t>(measured, steps.in_script ? 1 : 2)];
  if (steps.has_quiet_time())
    return start +
           ". That is what the steps between the windows took, less an estimate of what CUPTI "
           "still costs there.";
  const bool is_distorted =
      ratio(steps.mean(), replayed.untraced) > 1 + least_tracing_share_in_headline;
  return text(
      "{}, by {} costs{}.{}", start, basis,
      run.suggestions.empty() || !run.suggestions[0].gain ? "" : " that the gains rest on too",
      is_distorted && !run.run.is_light && !run.launches_graphs ? " --light would slow it less."
                                                                : "");
}

std::string slow_step_text(const slow_step& slow, bool is_numbered) {
  const std::string start =
      text("{} took {}",
           is_numbered ? "Step " + count_text(slow.when.number + 1)
                       : "A step after " + duration_text(slow.when.elapsed.start),
           duration_text(slow.when.elapsed.length()));
  if (slow.recorder > 0ns)
    return text("{}, of which {} was the recorder's own.", start, duration_text(slow.recorder));
  const bool on_gpu = slow.more_gpu_work > 0ns;
  const std::string more = duration_text(on_gpu ? slow.more_gpu_work : slow.more_host);
  const std::string line = line_name(slow.place);
  if (line.empty())
    return text("{}, with {} more {}.", start, more, on_gpu ? "GPU work" : "on the host");
  return text(
      "{}. {}{} {} {}{}.", start, line, slow.is_unusual ? ", which most steps do not run," : "",
      on_gpu ? "gave the GPU" : "held the host for", more,
      on_gpu ? (slow.is_unusual ? " of work" : " more work") : (slow.is_unusual ? "" : " longer"));
}

doc::section line_section(std::string heading, const std::vector<line_summary>& lines, u64 steps,
                          bool all_rows) {
  const auto row_of = [&](std::string name, const line_cost& cost) {
    doc::row row{{std::move(name)}, "", {}};
    for (const nanos time : {cost.host, cost.gpu_work, cost.gpu_idle})
      row.cells.push_back(per(time, steps) > 0ns ? duration_text(per(time, steps)) : "");
    return row;
  };
  doc::table table{{"", "host", "GPU work", "GPU idle"}, {}};
  const std::size_t shown = shown_of(lines.size(), all_rows);
  line_cost rest, all;
  for (const line_summary& line : lines) {
    all += line;
    if (table.rows.size() == shown) {
      rest += line;
      continue;
    }
    const std::string name = quoted(line.place, all_rows ? name_columns : quoted_columns);
    table.rows.push_back(row_of(name.empty() ? "(no line)" : name, line));
    if (!name.empty() && 2 * line.unplaced > line.host)
      table.rows.back().detail =
          text("{} of that is somewhere between this line and the next CUDA call",
               duration_text(per(line.unplaced, steps)));
  }
  if (shown < lines.size())
    table.rows.push_back(
        row_of(text("{} more; --all shows them", count_text(lines.size() - shown)), rest));
  if (lines.size() > 1) table.rows.push_back(row_of("in all", all));
  doc::section section{std::move(heading), doc::tone::strong, {std::move(table)}};
  if (std::ranges::none_of(lines, [](auto& line) { return line.place.where.line != 0; }))
    section.blocks.emplace_back(
        doc::paragraph{"Compile with -g to see lines in place of functions.", 1, doc::tone::quiet});
  return section;
}

}  // namespace

const loop_summary* main_loop(const summary& run) {
  return !run.loops.empty() && run.loops[0].found.mark ? run.loops.data() : nullptr;
}

std::string line_name(const user_line& line) {
  const source_location& where = line.where;
  return where.line != 0 ? text("{}:{}", file_name(where.file), where.line) : where.function;
}

std::string steps_headline(const loop_summary& steps) {
  static constexpr std::array limits{"the host is", "the GPU is", "transfers are"};
  // Gains are shares of the mean, so the headline must not be far from that.
  const bool is_lopsided = steps.mean() > scaled(steps.median, 1.2) || steps.has_quiet_time();
  const nanos usual = is_lopsided ? steps.mean() : steps.median;
  const std::string start = text(
      "{}{} of {}{}", steps.may_be_longer ? "At least " : (steps.quiet ? "About " : ""),
      counted(steps.found.count, "step"), duration_text(usual), is_lopsided ? " on average" : "");
  const std::string busy = percent_text(ratio(steps.gpu_busy, steps.total));
  if (!steps.replayed) return text("{}. The GPU works for {} of each.", start, busy);
  const char* limit = limits[static_cast<std::size_t>(steps.replayed->bound())];
  const double untraced = ratio(steps.replayed->untraced, steps.mean());
  if (untraced > 1 - least_tracing_share_in_headline)
    return text("{}. The GPU works for {} of each; {} the limit.", start, busy, limit);
  return text(
      "{}, or about {} untraced. The GPU then works for {} of each; {} the limit.", start,
      duration_text(steps.has_quiet_time() ? steps.replayed->untraced : scaled(usual, untraced)),
      percent_text(steps.replayed->untraced_busy), limit);
}

std::vector<doc::block> advice_blocks(const summary& run) {
  std::vector<doc::block> blocks;
  const bool has_loop = main_loop(run) != nullptr;
  if (has_loop &&
      (run.suggestions.empty() || run.suggestions[0].loop > 0 || !run.suggestions[0].gain))
    blocks.emplace_back(doc::paragraph{why_no_advice(run.loops[0]), 1});
  int number = 0;
  for (const advice& given : run.suggestions) {
    if (!given.gain) {
      blocks.emplace_back(
          doc::paragraph{given.message, 1, doc::tone::plain, false, !blocks.empty()});
      continue;
    }
    const std::string line = quoted(given.place, name_columns);
    const std::string of =
        !has_loop        ? "the GPU's part of the run"
        : given.loop > 0 ? "each step of the other loop" + place_of_loop(run.loops[given.loop])
        : ratio(run.loops[0].mean(), run.loops[0].median) > 1.02 ? "the mean step"
                                                                 : "each step";
    const bool needs_earlier = given.with_earlier && given.gain->share < least_gain;
    std::string words =
        text("{} gain {} of {}. {}", needs_earlier ? "With the above, you would" : "You would",
             gain_text(needs_earlier ? *given.with_earlier : *given.gain), of, given.message);
    if (given.with_earlier && !needs_earlier)
      words += text(" Together with the above, the gain is {}.", gain_text(*given.with_earlier));
    blocks.emplace_back(doc::paragraph{text("{}. {}", ++number, line.empty() ? given.kind : line),
                                       1, doc::tone::strong, false, has_loop || !blocks.empty()});
    blocks.emplace_back(doc::paragraph{words, 2});
  }
  return blocks;
}

std::vector<doc::block> step_blocks(const summary& run) {
  const loop_summary& steps = run.loops[0];
  std::string times = text("Half of the steps{} take from {} to {}, and their mean is {}.",
                           place_of_loop(steps), duration_text(steps.lower_quartile),
                           duration_text(steps.upper_quartile), duration_text(steps.mean()));
  if (steps.run_at_once)
    times =
        text("The steps{} run side by side, so only their mean is known.", place_of_loop(steps));
  times += untraced_text(run, steps);
  std::vector<doc::block> blocks{doc::paragraph{times, 1, doc::tone::plain, false, true},
                                 doc::paragraph{phases_text(run, steps), 1}};
  for (const loop_summary& other : std::span(run.loops).subspan(1)) {
    blocks.emplace_back(doc::paragraph{
        text("Another loop{} runs {} it: {}", place_of_loop(other),
             other.found.starts.start < steps.found.starts.start ? "before" : "after",
             steps_headline(other)),
        1});
  }
  return blocks;
}

void add_line_sections(doc::document& report, const summary& run, const report_detail& detail) {
  const loop_summary* steps = main_loop(run);
  if (steps == nullptr) {
    if (run.lines.empty()) return;
    report.push_back(line_section(
        run.loops.empty() ? "The run, by line" : "The run has no loop, so it is one step. By line",
        run.lines, 1, detail.all_rows));
    if (run.threads_in_lines > 1)
      report.back().blocks.emplace_back(doc::paragraph{
          text("The host's times are added up over {} threads.", run.threads_in_lines), 1,
          doc::tone::quiet});
    return;
  }
  if (!steps->lines.empty())
    report.push_back(
        line_section("One step, by line", steps->lines, steps->measured, detail.all_rows));
  if (steps->slow_steps.empty()) return;
  report.push_back({text("{} over twice as long as usual",
                         counted(steps->slow_count, "step takes", "steps take")),
                    doc::tone::strong,
                    {}});
  for (const slow_step& slow : steps->slow_steps)
    report.back().blocks.emplace_back(
        doc::paragraph{slow_step_text(slow, !steps->quiet), 1, doc::tone::plain, true});
}

}  // namespace kerntime
