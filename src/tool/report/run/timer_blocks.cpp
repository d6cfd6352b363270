#include "base/format.hpp"
#include "base/units.hpp"
#include "report/run/run_document.hpp"

namespace kerntime {
namespace {

constexpr std::size_t sound_timers_shown = 8;
constexpr std::size_t wrong_timers_shown = 20;
constexpr std::size_t sweep_rows_shown = 8;
constexpr double least_share_shown = 0.005;

std::string title(const timer& t) {
  const std::string where = place_of(t);
  if (!t.sweep.empty())
    return text("{}  a sweep of {}", where, counted(t.sweep.size(), "printed line"));
  if (!t.number.empty()) return text("{}  the {} in \"{}\"", where, t.number, t.printed);
  if (!t.printed.empty()) return text("{}  \"{}\"", where, t.printed);
  if (t.is_printed_as_rate) return text("{}  printed as a rate", where);
  if (t.clock == "cuda-events") return text("{}  events; no printed number matches", where);
  // A script's author knows the clock by another name than the C library's.
  return text("{}  {}inferred, since no printed number matches", where,
              t.in_script ? "" : t.clock + "; ");
}

std::string what_it_holds(const timer& t) {
  const holdings& holds = t.shown_holds;
  std::vector<std::pair<const char*, nanos>> parts{{"kernels", holds.kernels},
                                                   {"copies", holds.copies},
                                                   {"earlier work", holds.earlier_work},
                                                   {"launch and wait", holds.launch},
                                                   {"one-time cost", holds.one_time},
                                                   {"allocation", holds.allocation},
                                                   {"host work", holds.host - holds.mpi},
                                                   {"MPI calls", holds.mpi}};
  std::ranges::stable_sort(parts, std::greater{}, [](auto& part) { return part.second; });
  std::string sentence;
  for (const auto& [name, time] : parts) {
    if (time > 0ns && ratio(time, parts[0].second) >= least_share_shown)
      sentence += text("{} {}, ", name, duration_text(time));
  }
  if (holds.recorder > 0ns) sentence += text("recorder about {}, ", duration_text(holds.recorder));
  if (sentence.empty()) return "";
  sentence = "It holds " + sentence.substr(0, sentence.size() - 2);
  return sentence + (t.shown_missed > 0ns
                         ? text(", and misses {}{} of GPU work.",
                                t.has_unfinished_work ? "over " : "", duration_text(t.shown_missed))
                         : ".");
}

std::string caveats(const timer& t) {
  std::string words;
  if (!t.sweep.empty()) words += " Those are sums over the whole sweep.";
  const u64 runs = t.count + t.unmatched;
  if (runs > 1) {
    words += text(
        " It ran {} times{}{}.", count_text(runs), t.partial ? " while it was being recorded" : "",
        t.unmatched > 0 ? text(", and its output was matched to {} of them", count_text(t.count))
                        : "");
  }
  if (runs == 1 && t.partial) words += " It also ran while it was not being recorded.";
  if (t.ranks.size() == 1) words += text(" It was found on rank {}.", t.ranks[0]);
  if (t.ranks.size() > 1)
    words += text(" That is rank {}; it was found on {}.", t.ranks[0], ranks_text(t.ranks));
  if (t.in_doubt) words += " It is not certain that these two reads belong together.";
  return words;
}

doc::excerpt excerpt_of(const timer& t) {
  doc::excerpt quoted;
  for (const auto& [number, code] : t.source)
    quoted.lines.push_back({number, code, number == t.start.line || number == t.stop.line});
  return quoted;
}

// The first rows and the last.
void add_sweep(std::vector<doc::block>& blocks, const timer& t, bool all_rows) {
  const std::size_t hidden =
      all_rows ? 0 : t.sweep.size() - std::min(t.sweep.size(), sweep_rows_shown);
  for (std::size_t i = 0; i < t.sweep.size(); ++i) {
    if (hidden > 0 && i == sweep_rows_shown / 2) {
      blocks.emplace_back(doc::paragraph{text("{} more; --all shows them.", count_text(hidden)), 3,
                                         doc::tone::quiet});
      i += hidden;
    }
    const sweep_row& row = t.sweep[i];
    blocks.emplace_back(doc::paragraph{
        text("\"{}\": read {}{}", row.printed, duration_text(row.reading),
             row.gpu_work > 0ns ? text(" for {} of GPU work", duration_text(row.gpu_work)) : ""),
        3});
  }
}

void add_timer(std::vector<doc::block>& blocks, const timer& t, bool all_rows) {
  using doc::tone;
  blocks.emplace_back(doc::paragraph{title(t), 1, tone::strong, false, true});
  if (!t.judged) {
    blocks.emplace_back(doc::paragraph{
        text("It read {}. What happened inside it was not fully recorded, so it is not judged.",
             duration_text(t.shown_reading)),
        2});
    return;
  }
  blocks.emplace_back(doc::paragraph{t.headline + caveats(t), 2});
  add_sweep(blocks, t, all_rows);
  for (const finding& found : t.findings) {
    const bool wrong = found.level == severity::wrong;
    blocks.emplace_back(
        doc::paragraph{text("{} ({}): {}", wrong ? "Wrong" : "Note", found.kind, found.message), 2,
                       tone::plain, true});
  }
  blocks.emplace_back(doc::paragraph{what_it_holds(t), 2, tone::quiet});
}

}  // namespace

std::vector<doc::block> describe_timers(const std::vector<timer>& timers, bool all_rows,
                                        std::span<const timeline_view> close_ups) {
  std::vector<doc::block> blocks;
  std::size_t wrong = 0, sound = 0, hidden = 0;
  bool lacks_lines = false, script_lacks_lines = false;
  for (const timer& t : timers) {
    if (t.ignored) continue;
    const bool fits = t.is_wrong() ? wrong++ < wrong_timers_shown : sound++ < sound_timers_shown;
    if (!fits && !all_rows) {
      ++hidden;
      continue;
    }
    add_timer(blocks, t, all_rows);
    if (!t.source.empty()) blocks.emplace_back(excerpt_of(t));
    if (const auto index = static_cast<std::size_t>(&t - timers.data());
        index < close_ups.size() && t.judged)
      blocks.emplace_back(close_up_of(t, close_ups[index]));
    (t.in_script ? script_lacks_lines : lacks_lines) |= t.start.line == 0;
  }
  const auto remark = [&](std::string words) {
    blocks.emplace_back(doc::paragraph{std::move(words), 1, doc::tone::quiet, false, true});
  };
  if (hidden > 0)
    remark(text("{} not shown; --all shows them.",
                counted(hidden, "more timer is", "more timers are")));
  if (const auto ignored = static_cast<u64>(std::ranges::count_if(timers, &timer::ignored)))
    remark(text("{} silenced by a comment, kerntime: ignore.",
                counted(ignored, "timer is", "timers are")));
  if (lacks_lines) remark("To see files and lines, compile with -g.");
  if (script_lacks_lines &&
      std::ranges::none_of(timers, [](const timer& t) { return t.start.line != 0; }))
    remark(
        "In a script, kerntime sees files and lines only under CPython 3.9 to 3.14, and not in its "
        "free-threaded builds.");
  return blocks;
}

}  // namespace kerntime
