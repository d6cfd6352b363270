#include "audit/audit.hpp"

#include <deque>

#include "audit/measure/lap_inspector.hpp"
#include "audit/rules/verdict.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_timers_compared = 2000;

std::string clock_name(const found_timer& found, const site_tree& sites) {
  static constexpr std::array functions{"clock_gettime", "gettimeofday", "clock",
                                        "timespec_get",  "time",         ""};
  if (found.clock.events) return "cuda-events";
  const std::string library = sites.library_clock(found.start);
  return library.empty() ? functions[static_cast<std::size_t>(found.clock.function)] : library;
}

// Gathers one timer's laps, which come in any order.
struct open_case {
  timer result;
  timer_case evidence;
  contents unjudged;
  std::pair<int, std::ptrdiff_t> best_example{-1, 0};
  std::size_t first_failure = SIZE_MAX;

  void add(std::size_t number, const contents& inside) {
    const found_timer& found = *evidence.found;
    result.laps[number] = {inside.measured, inside.reading, inside.missed.time()};
    const std::pair merit(
        4 * int{inside.whole} + 2 * int{found.shown[number]} + int{inside.missed.count() > 0},
        -static_cast<std::ptrdiff_t>(number));
    if (merit > best_example)
      result.example = {found.laps[number].thread, inside.measured, inside.work_hull, inside.work};
    best_example = std::max(best_example, merit);
    // That a call failed is known even where the GPU's side is not.
    if (!inside.whole && inside.failure == 0) {
      unjudged += inside;
      return;
    }
    // Of a loop's lines, the one to quote is the first whose launch or reading failed.
    if (inside.failure != 0 && number < std::min(first_failure, found.lines.size()))
      result.printed = plain_line(found.lines[first_failure = number]);
    evidence.all += inside;
    if (found.shown[number]) evidence.shown += inside;
    evidence.laps.push_back({number, inside.reading, inside.submitted.kernel_time,
                             inside.holds.one_time, inside.submitted.count()});
  }
};

void compare_with_others(timer_case& one, const std::deque<open_case>& cases) {
  const work_tally& work = one.all.submitted;
  for (const open_case& another : cases) {
    const timer_case& other = another.evidence;
    if (&other == &one || !other.result->judged) continue;
    const work_tally& theirs = other.all.submitted;
    one.same_work_is_timed_soundly |=
        other.all.missed.count() == 0 && other.all.failed_readings == 0 &&
        theirs.time() == work.time() && theirs.count() == work.count();
    const interval span = one.found->laps[0].when;
    one.spans_program &=
        other.result->first_start < span.end && other.found->laps.back().when.end > span.start;
    const nanos near = one.all.elapsed / 10 + 100us;
    one.same_stretch_has_wall_timer |=
        !other.found->clock.counts_cpu_time() && abs(other.all.elapsed - one.all.elapsed) < near &&
        abs(other.result->first_start - one.result->first_start) < near;
  }
}

}  // namespace

class timer_audit::process_audit {
 public:
  process_audit(const run_index& run, std::size_t process, const site_tree& sites,
                std::vector<found_timer> found)
      : run_(run),
        process_(process),
        sites_(sites),
        info_(run.recorded.processes[process].info),
        found_(std::move(found)),
        inspector_(run, process) {
    for (const found_timer& one : found_) open(one);
  }

  void add(const slice_index& part) {
    for (const u32 t : run_.threads_of(process_)) {
      u32 last_kind = no_call;
      for (const op_row& op : part.rows.threads[t].submitted_in(part.rows.span)) {
        ++all_work_;
        all_work_time_ += op.duration;
        if (std::exchange(last_kind, op.kind) != op.kind)
          uses_bench_library_ |= run_.string(run_.kind(op).name).starts_with("kerntime_internal_");
      }
    }
    inspector_.inspect(part, [&](const asked_lap& asked, const contents& inside) {
      open_case& one = cases_[asked.timer];
      one.add(static_cast<std::size_t>(asked.which - one.evidence.found->laps.data()), inside);
    });
  }

  void add_to(std::vector<timer>& timers) {
    for (open_case& one : cases_) close(one);
    if (cases_.size() <= most_timers_compared) {
      for (open_case& one : cases_) compare_with_others(one.evidence, cases_);
    }
    for (open_case& closed : cases_) {
      const timer_case& one = closed.evidence;
      // Doubtful or nameless reads with no GPU work between them are not worth a reader's time.
      const bool vague =
          one.found->in_doubt || (one.result->start.function.empty() && !one.found->clock.events);
      if (one.found->is_inferred() && vague && one.all.submissions == 0) continue;
      // In a stripped program, only its kernels' names give kerntime's own library away.
      if (uses_bench_library_ && one.result->start.function.empty() && !info_.interpreter) continue;
      if (one.result->judged) judge(run_, one);
      timers.push_back(std::move(closed.result));
    }
  }

 private:
  void describe(const found_timer& found, timer& result) const {
    result.clock = clock_name(found, sites_);
    result.in_script = info_.interpreter;
    result.printed = found.line;
    result.in_doubt = found.in_doubt;
    result.partial = found.partial;
    result.first_start = found.laps[0].when.start;
    if (info_.interpreter) return;
    const auto [start, stop] = sites_.timer_frames(found.start, found.stop);
    result.start = sites_.location(start);
    result.stop = sites_.location(stop);
    result.called_from = sites_.location(sites_.user_caller(start));
  }

  void open(const found_timer& found) {
    open_case& one = cases_.emplace_back();
    describe(found, one.result);
    one.result.laps.resize(found.laps.size());
    one.evidence.found = &found;
    one.evidence.result = &one.result;
    label& said = one.evidence.said = found.number.said;
    if (found.is_inferred()) said.setup = read_label(one.result.start.function).setup;
    const bool could_stand_by = !said.host && (found.laps[0].slept || !found.laps[0].sleeps_known);
    for (const lap& each : found.laps)
      inspector_.ask({&each, static_cast<u32>(cases_.size() - 1), could_stand_by});
  }

  void close(open_case& one) const {
    timer& result = one.result;
    timer_case& evidence = one.evidence;
    const found_timer& found = *evidence.found;
    std::ranges::sort(evidence.laps, {}, &lap_figures::number);
    std::ranges::stable_sort(result.laps, {},
                             [](const timer_lap& lap) { return lap.measured.start; });
    result.judged = evidence.shown.laps > 0;
    result.partial |= result.judged && one.unjudged.laps > 0;
    const contents& all = result.judged ? evidence.all : one.unjudged += evidence.all;
    const contents& shown = result.judged ? evidence.shown : all;
    const u64 figures = found.how.of == statistic::sum ? found.numbers_printed : shown.laps;
    evidence.printed_divisor = std::max<u64>(figures, 1) * found.how.repeats;
    evidence.spans_program = found.laps.size() == 1 && all.submitted.count() == all_work_ &&
                             all.laps_with_startup > 0 &&
                             ratio(all.elapsed, info_.exit_start - info_.start) > 0.8;
    evidence.holds_little_of_the_work = all.submitted.time() < all_work_time_ / 100;

    result.count = all.laps;
    result.reading = all.reading;
    result.shown_reading = per(shown.reading, evidence.printed_divisor);
    if (!result.judged) return;
    result.kernel_time = all.submitted.kernel_time;
    result.most_added_by_tracing = all.most_added_by_tracing;
    result.copy_time = all.submitted.copy_time;
    result.missed = all.missed.time();
    result.holds = all.holds;
    result.shown_missed = per(shown.missed.time(), evidence.printed_divisor);
    result.shown_holds = shown.holds;
    std::apply([&](auto&... part) { ((part = per(part, evidence.printed_divisor)), ...); },
               holdings::fields(result.shown_holds));
  }

  const run_index& run_;
  std::size_t process_;
  const site_tree& sites_;
  const process_row& info_;
  std::vector<found_timer> found_;
  lap_inspector inspector_;
  std::deque<open_case> cases_;
  bool uses_bench_library_ = false;
  u64 all_work_ = 0;
  nanos all_work_time_{};
};

timer_audit::timer_audit(const run_index& run, const enclosed_calls& calls)
    : run_(run), sites_(run.recorded) {
  for (std::size_t p = 0; p < run.processes.size(); ++p) {
    std::vector<output_line> lines;
    for (const line_row& line : run.recorded.processes[p].lines)
      lines.push_back({line.start, run.string(line.printed)});
    discovery found = discover_timers({run, p, sites_, run.order_of(p), calls, lines});
    if (!found.timers.empty())
      processes_.push_back(
          std::make_unique<process_audit>(run, p, sites_, std::move(found.timers)));
  }
}

timer_audit::~timer_audit() = default;

void timer_audit::add(const slice_index& part) {
  for (const auto& process : processes_) process->add(part);
}

std::vector<timer> timer_audit::finish() && {
  std::vector<timer> timers;
  for (const auto& process : processes_) process->add_to(timers);
  std::map<std::tuple<std::string, u32, u64>, int> uses;
  const auto place = [](const timer& t) {
    return std::tuple(t.start.file, t.start.line, t.start.offset);
  };
  for (const timer& t : timers) ++uses[place(t)];
  std::map<file_and_line, string_id> code;
  for (const source_row& row : run_.recorded.sources)
    code[{run_.string(row.file), row.line}] = row.code;
  for (timer& t : timers) {
    for (const file_and_line& line : lines_to_quote(t.start, t.stop)) {
      if (code.contains(line)) t.source.push_back({line.second, run_.string(code[line])});
    }
    if (uses[place(t)] < 2) t.called_from = {};
  }
  std::ranges::stable_sort(timers, {},
                           [](const timer& t) { return std::pair(!t.is_wrong(), t.first_start); });
  return timers;
}

}  // namespace kerntime
