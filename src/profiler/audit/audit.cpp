#include "audit/audit.hpp"

#include <deque>

#include "audit/find/script_lines.hpp"
#include "audit/find/subtractions.hpp"
#include "audit/measure/code_between.hpp"
#include "audit/measure/lap_inspector.hpp"
#include "audit/measure/sweep.hpp"
#include "audit/rules/verdict.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_timers_compared = 2000;
constexpr std::size_t most_rows_judged = 64;
constexpr nanos slowest_bare_read = 20us;
constexpr std::string_view ignore_comment = "kerntime: ignore";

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
    if (inside.failure != 0 && number < std::min(first_failure, found.row_of_lap.size())) {
      result.printed = plain_line(found.rows[found.row_of_lap[first_failure = number]].line);
      result.number.clear();
    }
    evidence.all += inside;
    if (found.shown[number]) evidence.shown += inside;
    if (found.shown[number] && number < found.row_of_lap.size() &&
        found.row_of_lap[number] < evidence.rows.size())
      evidence.rows[found.row_of_lap[number]] += inside;
    evidence.laps.push_back({number, inside.reading, inside.submitted.time(), inside.holds.one_time,
                             inside.submitted.count()});
  }
};

std::string_view code_at(const timer& t, const source_location& end) {
  const auto line = std::ranges::find(t.source, end.line, &quoted_line::number);
  return line != t.source.end() ? std::string_view(line->code) : "";
}

// As where a program gives two variables their first values.
bool is_only_two_reads(const timer_case& one) {
  const timer& t = *one.result;
  const auto only_stores = [&](const source_location& end) {
    const std::string_view code = code_at(t, end);
    return !variables_set_by(code).empty() && std::ranges::count(code, '(') == 1;
  };
  return one.found->is_unprinted() && t.stop.line == t.start.line + 1 && only_stores(t.start) &&
         only_stores(t.stop) && one.all.elapsed < slowest_bare_read * one.all.laps;
}

// A function that only stores the time may be no timer's. Its name may say that it stops one, but
// the end of any block could store it.
bool callee_stops(const found_timer& found, const site_tree& sites) {
  const site_id callee = sites.nearest_users(found.stop);
  const std::vector<std::string_view> set = variables_set_by(sites.code(callee));
  if (set.empty()) return true;
  if (!sites.location(callee).function.ends_with("__exit__"))
    return sites.purpose(found.stop, sites.fork_of(found.start, found.stop).second) ==
           read_purpose::stop;
  return are_named_start_and_stop(sites.code(sites.nearest_users(found.start)),
                                  sites.code(callee)) ||
         is_subtracted_from(callee, std::vector<std::string>(set.begin(), set.end()), sites);
}

// A script's sleeps and locks read the clock too, and only its source tells those from a timer.
bool is_worth_listing(const timer_case& one, const site_tree& sites) {
  const found_timer& found = *one.found;
  const timer& t = *one.result;
  if (!found.is_inferred()) return true;
  if (t.in_script && !found.clock.events) {
    const std::string_view start = code_at(t, t.start), stop = code_at(t, t.stop);
    const bool wrappers_count = callee_stops(found, sites);
    const auto reads = [&](std::string_view code, site_id site) {
      return takes_a_reading(code) ||
             (wrappers_count && takes_a_reading(sites.code(sites.nearest_users(site))));
    };
    const bool is_plain =
        (reads(start, found.start) && reads(stop, found.stop)) || are_dates_of_a_timer(start, stop);
    return one.all.submissions > 0 ? is_plain || found.clock.counts_from_1970()
                                   : is_plain && !t.in_doubt;
  }
  const bool vague = t.in_doubt || (t.start.function.empty() && !found.clock.events);
  return !vague || one.all.submissions > 0;
}

void compare_with_others(timer_case& one, const std::vector<timer_case*>& cases) {
  const work_tally& work = one.all.submitted;
  for (const timer_case* another : cases) {
    const timer_case& other = *another;
    if (&other == &one || !other.result->judged) continue;
    const work_tally& theirs = other.all.submitted;
    // Two launches of one kernel can take just as long, so the timers must meet too.
    const bool meet = other.result->first_start < one.found->laps.back().when.end &&
                      one.result->first_start < other.found->laps.back().when.end;
    one.same_work_is_timed_soundly |=
        meet && other.all.missed.count() == 0 && other.all.failed_readings == 0 &&
        theirs.time() == work.time() && theirs.count() == work.count();
    const found_timer& printed = *other.found;
    const bool has_same_lines =
        one.result->start.line != 0 &&
        std::tie(one.result->start.file, one.result->start.line, one.result->stop.line) ==
            std::tie(other.result->start.file, other.result->start.line, other.result->stop.line);
    one.same_lines_are_printed |= has_same_lines && !printed.is_inferred();
    const bool both_work = work.longest != nullptr && theirs.longest != nullptr;
    const bool same_kernel = both_work && theirs.longest->name == work.longest->name;
    one.compares_kernels |= has_same_lines && !printed.is_inferred() && both_work && !same_kernel &&
                            theirs.kernels == work.kernels;
    one.is_timed_again |=
        other.result->first_start > one.found->laps.back().when.end && same_kernel &&
        (has_same_lines || (!printed.is_inferred() && theirs.kernels == work.kernels));
    one.same_unit_is_wrong_elsewhere |= other.all.submissions > 0 &&
                                        printed.number.unit_ns == one.found->number.unit_ns &&
                                        printed.how.unit_ns == one.found->how.unit_ns;
    one.holds_all_work &= meet;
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
    for (const found_timer& one : found_) {
      open(one);
      work_since_[one.laps[0].when.end] = 0ns;
    }
  }

  void add(const slice_index& part) {
    for (const u32 t : run_.threads_of(process_)) {
      u32 last_kind = no_call;
      for (const op_row& op : part.rows.threads[t].submitted_in(part.rows.span)) {
        ++all_work_;
        if (const auto later = work_since_.upper_bound(op.start); later != work_since_.begin())
          std::prev(later)->second += op.duration;
        if (std::exchange(last_kind, op.kind) == op.kind) continue;
        uses_bench_library_ |= run_.string(run_.kind(op).name).starts_with("kerntime_internal_");
        gpus_used_.insert(run_.kind(op).device);
      }
    }
    inspector_.inspect(part, [&](const asked_lap& asked, const contents& inside) {
      open_case& one = cases_[asked.timer];
      if (asked.is_unmatched) {
        one.evidence.unmatched += inside;
        return;
      }
      one.add(static_cast<std::size_t>(asked.which - one.evidence.found->laps.data()), inside);
    });
  }

  void add_to(std::vector<timer>& timers, std::set<file_and_line>& unpaired,
              const std::map<file_and_line, string_id>& code) {
    const dialect words = info_.interpreter ? script_dialect(sites_.script_libraries()) : dialect{};
    nanos later{};
    for (auto stop = work_since_.rbegin(); stop != work_since_.rend(); ++stop)
      stop->second = later += stop->second;
    std::vector<timer_case*> listed;
    for (open_case& one : cases_) {
      close(one);
      timer& t = one.result;
      for (const file_and_line& line : lines_to_quote(t.start, t.stop)) {
        if (code.contains(line)) t.source.push_back({line.second, run_.string(code.at(line))});
      }
      if (one.evidence.found->is_inferred() &&
          are_named_start_and_stop(code_at(t, t.start), code_at(t, t.stop)))
        t.in_doubt = false;
      if (is_a_tools_own(t) || is_only_two_reads(one.evidence)) continue;
      if (is_worth_listing(one.evidence, sites_)) {
        listed.push_back(&one.evidence);
      } else if (info_.cuda == cuda_state::traced) {
        for (const source_location& end : {t.start, t.stop}) {
          if (end.line != 0 && (!t.in_script || takes_a_reading(code_at(t, end))))
            unpaired.insert({end.file, end.line});
        }
      }
    }
    if (listed.size() <= most_timers_compared) {
      for (timer_case* one : listed) compare_with_others(*one, listed);
    }
    for (const timer_case* closed : listed) {
      const timer_case& one = *closed;
      timer& t = *one.result;
      if (t.judged) verdict({run_, sites_, words, one}, one).reach();
      t.ignored = contains(code_at(t, t.start), ignore_comment) ||
                  contains(code_at(t, t.stop), ignore_comment);
      if (t.ignored) t.findings.clear();
      timers.push_back(std::move(t));
    }
  }

 private:
  // A script's libraries start compilers, which print timers. In a stripped program, only its
  // kernels' names give kerntime's own library away.
  bool is_a_tools_own(const timer& t) const {
    if (info_.interpreter || t.start.line != 0) return false;
    if (uses_bench_library_) return t.start.function.empty();
    return info_.cuda == cuda_state::unused &&
           std::ranges::any_of(run_.recorded.processes, [](const process_record& other) {
             return other.info.interpreter && other.info.cuda == cuda_state::traced;
           });
  }

  void describe(const found_timer& found, timer& result) const {
    result.clock = clock_name(found, sites_);
    result.in_script = info_.interpreter;
    result.printed = plain_line(found.line);
    const auto could_be_meant = [&](const printed_number& number) {
      return number.is_labelled() || !found.number.is_labelled();
    };
    if (std::ranges::count_if(find_numbers(found.line), could_be_meant) > 1)
      result.number = found.number.digits;
    // The program itself names the events that belong together.
    result.in_doubt = found.in_doubt && !found.clock.events;
    result.partial = found.partial;
    result.is_printed_as_rate = found.is_inferred() && !found.is_unprinted();
    result.first_start = found.laps[0].when.start;
    if (info_.interpreter && !sites_.is_in_script(found.start)) return;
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
    if (found.rows.size() > 1)
      one.evidence.rows.resize(std::min(found.rows.size(), most_rows_judged));
    one.evidence.result = &one.result;
    const site_id fork = sites_.fork_of(found.start, found.stop).first;
    one.evidence.is_benchmarkers = found.clock.events && sites_.past_benchmarker(fork) != fork;
    label& said = one.evidence.said = found.number.said;
    if (found.is_inferred()) said.setup = read_label(one.result.start.function).setup;
    const bool could_stand_by =
        (said.gpu || !said.host) && (found.laps[0].slept || !found.laps[0].sleeps_known);
    const auto number = static_cast<u32>(cases_.size() - 1);
    for (const lap& each : found.laps) inspector_.ask({&each, number, could_stand_by});
    for (const lap& each : found.unmatched_laps)
      inspector_.ask({&each, number, could_stand_by, true});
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
    result.has_unfinished_work = all.has_unfinished_work;
    evidence.is_one_repeat = found.how.repeats > 1 && found.laps[0].starts >= found.how.repeats &&
                             shown.submissions > 0 &&
                             shown.submitted.count() < found.how.repeats * shown.laps;
    evidence.has_unknown_count =
        evidence.has_unseen_repeats() &&
        (evidence.has_fewer_kernels_than_repeats() ||
         (!evidence.said.averaged && (found.number.unit_ns == 0 || shown.submissions > 0)));
    if (!all.has_unfinished_work) result.sweep = sweep_of(evidence);
    if (result.sweep.empty())
      evidence.printed_divisor =
          std::max<u64>(figures, 1) * (evidence.is_divided_as_printed() ? found.how.repeats : 1);
    // A last cudaDeviceReset is part of the exit.
    const thread_index& own = run_.threads[found.laps[0].thread];
    const nanos exit_start =
        own.ends_with_teardown ? std::min(own.last_call.start, info_.exit_start) : info_.exit_start;
    evidence.holds_all_work = found.laps.size() == 1 && 10 * all.submitted.count() >= 9 * all_work_;
    evidence.share_of_process = ratio(all.elapsed, exit_start - info_.start);
    evidence.has_no_code_inside = !info_.interpreter && !found.clock.events &&
                                  has_no_code_inside(run_.recorded, found.laps[0]);
    evidence.traces_cuda = info_.cuda == cuda_state::traced;
    evidence.among_several_gpus = gpus_used_.size() > 1;
    evidence.precedes_far_more_work =
        all.submitted.time() < work_since_.at(found.laps[0].when.end) / 100;

    result.count = all.laps;
    result.unmatched = found.unmatched_laps.size();
    result.reading = all.reading;
    result.shown_reading = per(shown.reading, evidence.printed_divisor);
    if (!result.judged) return;
    result.kernel_time = all.submitted.kernel_time;
    result.most_added_by_tracing = all.most_added_by_tracing;
    result.copy_time = all.submitted.copy_time;
    result.missed = all.missed.time();
    result.holds = all.holds;
    // Work that nothing waited for, but that ran while the timer did, is not missing from its
    // reading.
    result.shown_missed = per(
        found.clock.events ? shown.missed.time() : std::min(shown.missed.time(), shown.overhang),
        evidence.printed_divisor);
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
  std::set<u32> gpus_used_;
  bool uses_bench_library_ = false;
  u64 all_work_ = 0;
  // By each timer's first stop: the GPU's work up to the next, and in the end all that came later.
  std::map<nanos, nanos> work_since_;
};

timer_audit::timer_audit(const run_index& run, const enclosed_calls& calls)
    : run_(run), sites_(run.recorded) {
  for (std::size_t p = 0; p < run.processes.size(); ++p) {
    std::vector<output_line> lines;
    for (const line_row& line : run.recorded.processes[p].lines)
      lines.push_back({line.start, run.string(line.printed)});
    discovery found = discover_timers({run, p, sites_, run.order_of(p), calls, lines});
    for (const site_id site : found.unpaired_sites) {
      const source_location where = sites_.location(sites_.timer_frames(site, site).first);
      if (where.line != 0 && run.recorded.processes[p].info.cuda == cuda_state::traced)
        unpaired_.insert({where.file, where.line});
    }
    if (!found.timers.empty())
      processes_.push_back(
          std::make_unique<process_audit>(run, p, sites_, std::move(found.timers)));
  }
}

timer_audit::~timer_audit() = default;

void timer_audit::add(const slice_index& part) {
  for (const auto& process : processes_) process->add(part);
}

audit_result timer_audit::finish() && {
  std::map<file_and_line, string_id> code;
  for (const source_row& row : run_.recorded.sources)
    code[{run_.string(row.file), row.line}] = row.code;
  std::vector<timer> timers;
  for (const auto& process : processes_) process->add_to(timers, unpaired_, code);
  std::map<std::tuple<std::string, u32, u64, u32>, int> uses;
  const auto place = [](const timer& t) {
    return std::tuple(t.start.file, t.start.line, t.start.offset, t.stop.line);
  };
  for (const timer& t : timers) ++uses[place(t)];
  for (timer& t : timers) {
    for (const source_location& end : {t.start, t.stop}) unpaired_.erase({end.file, end.line});
    if (uses[place(t)] < 2) t.called_from = {};
  }
  std::ranges::stable_sort(timers, {},
                           [](const timer& t) { return std::pair(!t.is_wrong(), t.first_start); });
  return {std::move(timers), {unpaired_.begin(), unpaired_.end()}};
}

}  // namespace kerntime
