#include "results/bench_report.hpp"

#include <ostream>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "cuda/kernel_names.hpp"
#include "cuda/limits.hpp"
#include "render/text_renderer.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

using doc::tone;

constexpr std::size_t work_rows_shown = 16;
constexpr std::size_t ties_named = 5;

doc::row estimate_row(std::string name, const estimate& e, std::string detail = "") {
  const std::string ended = e.precise ? "" : "time limit";
  return {{std::move(name), time_text(e.median), margin_text(e), time_text(e.spread),
           count_text(e.samples.size()), ended},
          std::move(detail),
          {}};
}

std::string rates_of(const result_set& set, const result& one, const measurement& m) {
  std::string words;
  if (one.bytes > 0) words += text(", {}/s", bytes_text(rate(one.bytes, m)));
  if (const double share = share_of_peak(set, one, m); share > 0)
    words += text(" ({} of peak)", percent_text(share));
  if (one.items > 0) words += text(", {} M items/s", three_digits(rate(one.items, m) / 1e6));
  if (one.flops > 0) words += text(", {} GFLOP/s", three_digits(rate(one.flops, m) / 1e9));
  return words;
}

void add_rows(doc::table& table, const result_set& set, const result& one, const measurement& m) {
  std::string detail = text("first call {}", time_text(m.first_call));
  if (m.time.outliers > 0) detail += ", " + counted(m.time.outliers, "outlier");
  detail += rates_of(set, one, m);
  if (const kernel_limit& limit = m.limit; limit.occupancy && m.work.size() == 1) {
    detail += text("; {} registers, {} shared, occupancy {}, {:.2f} waves", limit.registers,
                   bytes_text(static_cast<double>(limit.shared_bytes)),
                   percent_text(*limit.occupancy), limit.waves.value_or(0));
  }
  if (m.timed_by == method::wall_clock) {
    table.rows.push_back(estimate_row(m.name + ": time on the CPU", m.time,
                                      text("CPU time {}, {}", time_text(m.cpu_time), detail)));
  } else {
    table.rows.push_back(estimate_row(
        m.name + (m.timed_by == method::gated_events ? ": kernel time" : ": GPU and host time"),
        m.time,
        text("{} L2, {} of overhead taken off, {}", name_of(m.cache_mode), time_text(m.overhead),
             detail)));
  }
  if (one.parts.whole) return;
  for (const auto& [name, part] : {std::pair("sustained", &m.sustained),
                                   {"launch cost", &m.launch_cost},
                                   {"launch to done", &m.latency},
                                   {"upload", &m.upload},
                                   {"download", &m.download},
                                   {"end to end", &m.end_to_end}}) {
    if (*part) table.rows.push_back(estimate_row(text("  {}", name), *part));
  }
}

std::string speedup_text(const speedup& s) {
  std::string words =
      text("{} against {}: {}", s.name, s.baseline,
           s.kernel_only.value > 0 ? factor_text(s.kernel_only) : "too short to compare");
  if (s.with_transfers.value > 0)
    words += text(", kernel only; {}, with transfers", factor_text(s.with_transfers));
  const auto gains = [](const factor& f) { return f.measurable && f.value > 1; };
  if (s.with_transfers.value == 0 && gains(s.kernel_only) && s.launch_to_done.measurable &&
      !gains(s.launch_to_done))
    words += text(", kernel only; {}, from launch to done", factor_text(s.launch_to_done));
  if (s.sustained.value > 0) words += text("; sustained, {}", factor_text(s.sustained));
  return words + ".";
}

std::string winner_text(const result& one) {
  std::string words = text("The fastest is {}.", one.winners[0]);
  if (const std::size_t tied = one.winners.size(); tied > 1) {
    const auto named = std::span(one.winners).first(std::min(tied, ties_named + 1));
    words = text("The fastest are {} and {}, with no measurable difference.",
                 joined(named.first(named.size() - 1), ", "),
                 tied > named.size() ? counted(tied - ties_named, "other") : named.back());
  }
  return words;
}

doc::table ranking_table(const result& one) {
  std::vector<const measurement*> ranked;
  for (const measurement& m : one.measurements) {
    if (m.time) ranked.push_back(&m);
  }
  std::ranges::stable_sort(ranked, {}, [](const measurement* m) { return m->time.median; });
  const auto any = [&](estimate measurement::*figure) {
    return std::ranges::any_of(ranked, [&](const measurement* m) { return bool(m->*figure); });
  };
  doc::table table{{"", "median", "95%", "speed-up"}, {}};
  std::vector<estimate measurement::*> more;
  for (const auto& [title, figure] : {std::pair("sustained", &measurement::sustained),
                                      {"end to end", &measurement::end_to_end}}) {
    if (any(figure)) table.columns.emplace_back(title), more.push_back(figure);
  }
  const char* unit = one.flops > 0 ? "GFLOP/s" : (one.bytes > 0 ? "GB/s" : "M items/s");
  const double work =
      one.flops > 0 ? one.flops / 1e9 : (one.bytes > 0 ? one.bytes / 1e9 : one.items / 1e6);
  if (work > 0) table.columns.emplace_back(unit);
  table.columns.emplace_back();
  for (const measurement* m : ranked) {
    const auto found = std::ranges::find(one.speedups, m->name, &speedup::name);
    doc::row& row = table.rows.emplace_back();
    row.cells = {
        text("{}. {}", table.rows.size(), m->name), time_text(m->time.median), margin_text(m->time),
        found == one.speedups.end() ? "baseline" : three_digits(found->kernel_only.value) + "×"};
    for (const auto figure : more)
      row.cells.push_back(m->*figure ? time_text((m->*figure).median) : "");
    if (work > 0) row.cells.push_back(three_digits(rate(work, *m)));
    row.cells.emplace_back(m->dropped ? "dropped" : (m->time.precise ? "" : "time limit"));
    if (std::ranges::count(one.winners, m->name) > 0) row.voice = tone::strong;
  }
  return table;
}

doc::table attribution_table(const attribution& a) {
  doc::table table;
  const auto add = [&](const char* name, duration time, bool is_difference = true) {
    table.rows.push_back(
        {{name, (is_difference && time >= duration(0.005) ? "+" : "") + time_text(time)}, "", {}});
  };
  add("the stages' GPU time, each alone", a.parts, false);
  add("launching, and the last wait", a.launch_cost);
  add("GPU idle around blocking calls", a.blocking);
  add("cache: what earlier stages leave", a.cache_effects);
  add("overlap", a.overlap);
  add("unexplained", a.unexplained);
  add("the whole, launch to done", a.whole.median, false);
  return table;
}

doc::table work_table(const measurement& m) {
  doc::table table{{m.name + ", traced", "calls", "time"}, {}};
  for (const traced_work& w : std::span(m.work).first(std::min(m.work.size(), work_rows_shown))) {
    table.rows.push_back(
        {{abbreviated(w.name, 56), text("{:g}", w.calls), time_text(w.time)}, "", {}});
  }
  if (m.work.size() > work_rows_shown)
    table.rows.push_back({{text("and {} more", m.work.size() - work_rows_shown), "", ""}, "", {}});
  return table;
}

std::string limit_text(const measurement& m) {
  const kernel_limit& limit = m.limit;
  std::vector<std::string> parts;
  const std::string name =
      m.work.size() > 1 ? text("Its longest kernel, {},", abbreviated(limit.kernel, 56)) : "It";
  if (limit.bound != limited_by::unknown || !limit.why_unknown.empty()) {
    parts = {text("{} {}.", name, verdict_text(limit)), counts_text(limit)};
  } else if (m.work.size() > 1 && !resources_text(limit).empty()) {
    parts = {text("Its longest kernel is {}.", abbreviated(limit.kernel, 56))};
  }
  parts.insert(parts.end(), {resources_text(limit), m.roofline.summary, limit.advice});
  std::erase(parts, "");
  return joined(parts, " ");
}

std::string break_even_text(const break_even& b) {
  const std::string lead = text("{}: {}{}", b.benchmark, b.basis(), b.name);
  const std::string size = text("{}={}", b.axis, size_text(b.size));
  if (b.found == break_even::outcome::at_every_size)
    return text("{} beats {} at every size tried, from {}.", lead, b.baseline, size);
  if (b.found == break_even::outcome::not_at_largest)
    return text("{} does not beat {} at the largest size tried, {}.", lead, b.baseline, size);
  return text("{} beats {} from about {}={}.", lead, b.baseline, b.axis, rough_size_text(b.size));
}

}  // namespace

std::string refusal_text(const measurement& m) {
  if (m.refused == refusal::launch || m.refused == refusal::process)
    return text("{} could not run: {}", m.name, m.mismatch);
  const bool is_wrong = m.refused == refusal::wrong_output;
  return text("{} is {}: {}", m.name,
              is_wrong ? "wrong, so it was not timed" : "refused, so it has no speed-up",
              m.mismatch);
}

// A note that several variants share is given once.
std::vector<std::string> notes_of(const result& one) {
  std::vector<std::pair<std::string, std::vector<std::string>>> names_by_note;
  for (const measurement& m : one.measurements) {
    for (const std::string& note : m.notes) {
      auto known = std::ranges::find(names_by_note, note, [](auto& entry) { return entry.first; });
      if (known == names_by_note.end() || one.measurements.size() < least_for_sweep)
        known = names_by_note.insert(names_by_note.end(), {note, {}});
      known->second.push_back(m.name);
    }
  }
  std::vector<std::string> notes;
  for (const auto& [note, sharing] : names_by_note) {
    const bool all = sharing.size() > 1 && sharing.size() == one.measurements.size();
    notes.push_back(text("{}: {}", all ? "Each variant" : joined(sharing, ", "), note));
  }
  notes.insert(notes.end(), one.notes.begin(), one.notes.end());
  return notes;
}

std::string margin_text(const estimate& e) {
  if (e.samples.size() < 2) return "";
  const double share = e.median > duration{} ? half_width(e) / e.median : 1;
  return share < 0.1 ? text("±{:.1f}%", std::max(100 * share, 0.1))
                     : "±" + time_text(half_width(e));
}

std::string factor_text(const factor& f) {
  if (!f.measurable && f.high > 2 * f.low) return "too noisy to tell";
  if (!f.measurable)
    return text("no measurable difference ({} to {} times as fast)", three_digits(f.low),
                three_digits(f.high));
  if (f.value > 1)
    return text("{} times as fast ({} to {})", three_digits(f.value), three_digits(f.low),
                three_digits(f.high));
  return text("{} times as slow ({} to {})", three_digits(1 / f.value), three_digits(1 / f.high),
              three_digits(1 / f.low));
}

std::string size_text(double size) { return size < 1000 ? text("{:g}", size) : three_digits(size); }

std::string rough_size_text(double size) {
  const double unit = std::pow(10, std::floor(std::log10(size)) - 1);
  return size_text(std::round(size / unit) * unit);
}

doc::section describe_machine(const result_set& set) {
  std::string words = text("CPU: {}, {}.", set.cpu, counted(set.cpu_threads, "thread"));
  for (const gpu_facts& gpu : set.gpus) words += text(" GPU {}: {}.", gpu.index, gpu.name);
  doc::section section{"", tone::plain, {doc::paragraph{words, 0, tone::quiet}}};
  if (set.traced)
    section.blocks.emplace_back(doc::paragraph{
        "A profiler is attached, so these are traced times, longer than the true ones.", 0,
        tone::alarm});
  return section;
}

doc::section describe_result(const result_set& set, const result& one) {
  doc::section section{title_of(one), tone::strong, {}};
  if (set.gpus.size() > 1 && one.device >= 0) section.heading += text(" on GPU {}", one.device);
  const auto say = [&](std::string words, tone voice, bool bullet = false) {
    section.blocks.emplace_back(doc::paragraph{std::move(words), 1, voice, bullet});
  };
  if (!one.skipped.empty()) say("Skipped: " + one.skipped, tone::plain);
  if (!one.error.empty()) say("Failed: " + one.error, tone::alarm);
  const bool is_ranked = !one.winners.empty() && one.measurements.size() >= least_for_sweep;
  if (!one.winners.empty() && one.measurements.size() > 2) say(winner_text(one), tone::strong);
  for (const speedup& s : one.speedups) {
    if (!is_ranked || s.name == one.winners[0])
      say(speedup_text(s), s.kernel_only.measurable ? tone::strong : tone::plain);
  }
  if (one.parts.whole) {
    section.heading += ": parts and whole";
    section.blocks.emplace_back(attribution_table(one.parts));
  }

  doc::table table{{"", "median", "95%", "spread", "samples", ""}, {}};
  for (const measurement& m : one.measurements) {
    if (!m.mismatch.empty()) say(refusal_text(m), tone::alarm);
    if (m.time) add_rows(table, set, one, m);
  }
  if (!table.rows.empty()) section.blocks.emplace_back(is_ranked ? ranking_table(one) : table);
  for (const measurement& m : one.measurements) {
    if (is_ranked && m.name != one.winners[0]) continue;
    if (m.work.size() > 1 ||
        (!m.work.empty() && m.timed_by != method::gated_events && !one.parts.whole))
      section.blocks.emplace_back(work_table(m));
  }
  for (const measurement& m : one.measurements) {
    if (is_ranked && m.name != one.winners[0]) continue;
    if (const std::string words = limit_text(m); !words.empty())
      say(text("{}: {}", m.name, words),
          m.limit.bound == limited_by::unknown ? tone::quiet : tone::plain, true);
  }
  if (std::ranges::any_of(one.speedups, &speedup::cache_modes_differ))
    say("The cache modes differ: the CPU's caches are always warm. --cache warm is like for like.",
        tone::quiet, true);
  if (!std::ranges::all_of(one.speedups, &speedup::outputs_checked) &&
      std::ranges::none_of(one.measurements, [](auto& m) { return m.errors.compared > 0; }))
    say("The outputs were not checked. Give each variant an .output(), or in Python a result.",
        tone::quiet, true);
  for (const std::string& note : notes_of(one)) say(note, tone::plain, true);
  return section;
}

doc::document describe_break_evens(const result_set& set) {
  doc::document report;
  for (const break_even& found : find_break_evens(set)) {
    if (report.empty()) report.push_back({"Break-even", tone::strong, {}});
    report[0].blocks.emplace_back(doc::paragraph{break_even_text(found), 1, tone::plain, true});
  }
  return report;
}

doc::document describe_conclusions(const result_set& set) {
  doc::document report = describe_break_evens(set);
  std::string words = set.complete ? "" : "The run was cut short; these are the results so far. ";
  if (std::ranges::any_of(set.results, [](auto& one) { return !one.measurements.empty(); })) {
    words += text(
        "Sampling ended at ±{:g}% (±50 ns on a GPU; {:g}% for host-side figures), except where it "
        "says \"time limit\" ({}). ",
        100 * set.precision, 500 * set.precision, time_text(set.time_limit));
    words +=
        set.processes > 1
            ? text("Each sample is the median of one of {} processes.", set.processes)
            : "The intervals are for this process; --processes 5 adds the noise between processes.";
  }
  if (!words.empty()) report.push_back({"", tone::plain, {doc::paragraph{words, 0, tone::quiet}}});
  return report;
}

doc::document describe_results(const result_set& set, bool with_pictures) {
  if (set.cpu.empty() && set.results.empty()) return {describe_scopes(set.scopes)};
  doc::document report{describe_machine(set)};
  if (with_pictures) {
    report[0].heading = "kerntime: benchmark results";
    std::ranges::move(charts_over_size(set), std::back_inserter(report[0].blocks));
  }
  for (const result& one : set.results) {
    report.push_back(describe_result(set, one));
    if (!with_pictures) continue;
    if (auto chart = roofline_of(set, one)) report.back().blocks.emplace_back(std::move(*chart));
    report.back().blocks.emplace_back(distributions_of(one));
  }
  std::ranges::move(describe_conclusions(set), std::back_inserter(report));
  return report;
}

std::ostream& operator<<(std::ostream& out, const measurement& measured) {
  result one;
  one.measurements = {measured};
  render_text({describe_result({}, one)}, false, [&](std::string_view bytes) { out << bytes; });
  return out;
}

}  // namespace kerntime
