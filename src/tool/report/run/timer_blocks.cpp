#include "base/format.hpp"
#include "base/units.hpp"
#include "report/run/run_document.hpp"

namespace kerntime {
namespace {

constexpr std::size_t sound_timers_shown = 8;
constexpr std::size_t wrong_timers_shown = 20;
constexpr double least_share_shown = 0.005;

std::string title(const timer& t) {
  const std::string where = place_of(t);
  if (!t.printed.empty()) return text("{}  \"{}\"", where, t.printed);
  if (t.clock == "cuda-events") return text("{}  events; no printed number matches", where);
  return text("{}  {}; inferred, since no printed number matches", where, t.clock);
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
                         ? text(", and misses {} of GPU work.", duration_text(t.shown_missed))
                         : ".");
}

std::string caveats(const timer& t) {
  std::string words;
  if (t.count > 1)
    words += text(" It ran {} times{}.", count_text(t.count),
                  t.partial ? " while it was being recorded" : "");
  if (t.count == 1 && t.partial) words += " It also ran while it was not being recorded.";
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

void add_timer(std::vector<doc::block>& blocks, const timer& t) {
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
  bool lacks_lines = false;
  for (const timer& t : timers) {
    const bool fits = t.is_wrong() ? wrong++ < wrong_timers_shown : sound++ < sound_timers_shown;
    if (!fits && !all_rows) {
      ++hidden;
      continue;
    }
    add_timer(blocks, t);
    if (!t.source.empty()) blocks.emplace_back(excerpt_of(t));
    if (const auto index = static_cast<std::size_t>(&t - timers.data());
        index < close_ups.size() && t.judged)
      blocks.emplace_back(close_up_of(t, close_ups[index]));
    lacks_lines |= !t.in_script && t.start.line == 0;
  }
  const auto remark = [&](std::string words) {
    blocks.emplace_back(doc::paragraph{std::move(words), 1, doc::tone::quiet, false, true});
  };
  if (hidden > 0)
    remark(text("{} not shown; --all shows them.",
                counted(hidden, "more timer is", "more timers are")));
  if (lacks_lines) remark("To see files and lines, compile with -g.");
  return blocks;
}

}  // namespace kerntime
