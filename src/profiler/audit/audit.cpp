#include "audit/audit.hpp"

#include <deque>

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

class process_audit {
 public:
  process_audit(const run_index& run, std::size_t process, const site_tree& sites,
                const std::vector<host_timeline>& timelines)
      : run_(run),
        sites_(sites),
        info_(run.recorded.processes[process].info),
        order_(run.order_of(run.processes[process])),
        found_(discover_timers(run, process, sites, order_).timers),
        inspector_(run, run.processes[process], timelines, order_) {
    for (const u32 t : run.processes[process].threads) {
      all_work_ += run.recorded.threads[t].ops.size();
      for (const op_row& op : run.recorded.threads[t].ops) {
        all_work_time_ += op.duration;
        uses_bench_library_ |= run.string(run.kind(op).name).starts_with("kerntime_internal_");
      }
    }
  }

  void add_to(std::vector<timer>& timers) {
    std::deque<timer> results;
    std::vector<timer_case> cases;
    for (const found_timer& found : found_)
      cases.push_back(open_case(found, results.emplace_back()));
    if (cases.size() <= most_timers_compared) {
      for (timer_case& one : cases) compare_with_others(one, cases);
    }
    for (const timer_case& one : cases) {
      // Doubtful or nameless reads with no GPU work between them are not worth a reader's time.
      const bool vague =
          one.found->in_doubt || (one.result->start.function.empty() && !one.found->clock.events);
      if (one.found->is_inferred() && vague && one.all.submissions == 0) continue;
      // In a stripped program, only its kernels' names give kerntime's own library away.
      if (uses_bench_library_ && one.result->start.function.empty() && !info_.interpreter) continue;
      if (one.result->judged) judge(run_, one);
      timers.push_back(std::move(*one.result));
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

  timer_case open_case(const found_timer& found, timer& result) {
    describe(found, result);
    timer_case evidence{&found, &result, found.number.said, {}, {}, {}, 1, false, false,
                        false,  false};
    if (found.is_inferred()) evidence.said.setup = read_label(result.start.function).setup;
    const bool could_stand_by =
        !evidence.said.host && (found.laps[0].slept || !found.laps[0].sleeps_known);
    contents unjudged;
    int best_example = -1;
    for (std::size_t i = 0; i < found.laps.size(); ++i) {
      const contents inside = inspector_.inspect(found.laps[i], could_stand_by);
      result.laps.push_back({inside.measured, inside.reading, inside.missed.time()});
      const int merit =
          4 * int{inside.whole} + 2 * int{found.shown[i]} + int{inside.missed.count() > 0};
      if (merit > best_example)
        result.example = {found.laps[i].thread, inside.measured, inside.work};
      best_example = std::max(best_example, merit);
      // That a call failed is known even where the GPU's side is not.
      if (!inside.whole && inside.failure == 0) {
        unjudged += inside;
        continue;
      }
      // Of a loop's lines, the one to quote is the first whose launch or reading failed.
      if (inside.failure != 0 && evidence.all.failure == 0 && i < found.lines.size())
        result.printed = plain_line(run_.string(found.lines[i]));
      evidence.all += inside;
      if (found.shown[i]) evidence.shown += inside;
      evidence.laps.push_back({inside.reading, inside.submitted.kernel_time, inside.holds.one_time,
                               inside.submitted.count()});
    }
    std::ranges::stable_sort(result.laps, {},
                             [](const timer_lap& lap) { return lap.measured.start; });
    result.judged = evidence.shown.laps > 0;
    result.partial |= result.judged && unjudged.laps > 0;
    const contents& all = result.judged ? evidence.all : unjudged += evidence.all;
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
    if (!result.judged) return evidence;
    result.kernel_time = all.submitted.kernel_time;
    result.most_added_by_tracing = all.most_added_by_tracing;
    result.copy_time = all.submitted.copy_time;
    result.missed = all.missed.time();
    result.holds = all.holds;
    result.shown_missed = per(shown.missed.time(), evidence.printed_divisor);
    result.shown_holds = shown.holds;
    std::apply([&](auto&... part) { ((part = per(part, evidence.printed_divisor)), ...); },
               holdings::fields(result.shown_holds));
    return evidence;
  }

  static void compare_with_others(timer_case& one, const std::vector<timer_case>& cases) {
    const work_tally& work = one.all.submitted;
    for (const timer_case& other : cases) {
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
          !other.found->clock.counts_cpu_time() &&
          abs(other.all.elapsed - one.all.elapsed) < near &&
          abs(other.result->first_start - one.result->first_start) < near;
    }
  }

  const run_index& run_;
  const site_tree& sites_;
  const process_row& info_;
  const gpu_order& order_;
  std::vector<found_timer> found_;
  lap_inspector inspector_;
  bool uses_bench_library_ = false;
  u64 all_work_ = 0;
  nanos all_work_time_{};
};

bool could_have_timers(const run_index& run, const process_index& process) {
  return std::ranges::any_of(process.threads, [&](u32 t) {
    const thread_record& thread = run.recorded.threads[t];
    return thread.reads.size() > 1 || std::ranges::any_of(thread.calls, [&](auto& call) {
             return run.role(call) == call_role::event_elapsed;
           });
  });
}

void drop_unused_strings(recording& recorded, const std::vector<string_id>& dropped) {
  std::vector<bool> used(recorded.strings.size());
  const auto use = [&](auto... ids) { ((used[ids] = true), ...); };
  use(recorded.run.written_by);
  for (const argument_row& row : recorded.arguments) use(row.word);
  for (const frame_row& row : recorded.frames) use(row.module, row.function, row.file);
  for (const call_kind& row : recorded.call_kinds) use(row.name);
  for (const op_kind& row : recorded.op_kinds) use(row.name);
  for (const process_record& process : recorded.processes) {
    use(process.info.program, process.info.cuda_detail);
    for (const device_row& row : process.devices) use(row.name);
    for (const line_row& row : process.lines) use(row.printed);
  }
  for (const thread_record& thread : recorded.threads) {
    for (const range_row& row : thread.ranges) use(row.name);
  }
  for (const string_id id : dropped) {
    if (!used[id]) recorded.strings[id].clear();
  }
}

std::vector<line_row> lines_to_keep(const run_index& run, std::size_t process,
                                    const std::map<std::size_t, std::string>& matched,
                                    std::vector<std::string>& strings) {
  const std::vector<line_row>& lines = run.recorded.processes[process].lines;
  std::vector<bool> follows_read(lines.size() + 1);
  for (const u32 t : run.processes[process].threads) {
    for (const read_row& read : run.recorded.threads[t].reads)
      follows_read[first_from(lines, read.start)] = true;
  }
  std::vector<line_row> kept;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto found = matched.find(i);
    if (found == matched.end()) {
      if (follows_read[i]) kept.push_back({lines[i].start, 0});
    } else if (found->second.empty()) {
      kept.push_back(lines[i]);
    } else {
      kept.push_back({lines[i].start, static_cast<string_id>(strings.size())});
      strings.push_back(found->second);
    }
  }
  return kept;
}

}  // namespace

std::vector<timer> audit_timers(const run_index& run, const std::vector<host_timeline>& timelines) {
  const site_tree sites(run.recorded);
  std::vector<timer> timers;
  for (std::size_t p = 0; p < run.processes.size(); ++p) {
    if (could_have_timers(run, run.processes[p]))
      process_audit(run, p, sites, timelines).add_to(timers);
  }
  std::map<std::tuple<std::string, u32, u64>, int> uses;
  const auto place = [](const timer& t) {
    return std::tuple(t.start.file, t.start.line, t.start.offset);
  };
  for (const timer& t : timers) ++uses[place(t)];
  std::map<file_and_line, string_id> code;
  for (const source_row& row : run.recorded.sources)
    code[{run.string(row.file), row.line}] = row.code;
  for (timer& t : timers) {
    for (const file_and_line& line : lines_to_quote(t.start, t.stop)) {
      if (code.contains(line)) t.source.push_back({line.second, run.string(code[line])});
    }
    if (uses[place(t)] < 2) t.called_from = {};
  }
  std::ranges::stable_sort(timers, {},
                           [](const timer& t) { return std::pair(!t.is_wrong(), t.first_start); });
  return timers;
}

std::vector<timer_ends> keep_only_timer_lines(recording& recorded,
                                              const std::function<bool()>& should_stop) {
  std::vector<timer_ends> timers;
  const auto has_no_clock = [](auto& thread) { return thread.reads.empty(); };
  if (std::ranges::all_of(recorded.processes,
                          [](auto& process) { return process.lines.empty(); }) &&
      std::ranges::all_of(recorded.threads, has_no_clock) &&
      std::ranges::none_of(recorded.call_kinds, &call_kind::stop_event))
    return timers;
  const run_index run(recorded);
  const site_tree sites(recorded);
  std::vector<string_id> printed;
  for (std::size_t p = 0; p < run.processes.size(); ++p) {
    std::vector<line_row>& lines = recorded.processes[p].lines;
    for (const line_row& line : lines) printed.push_back(line.printed);
    discovery found;
    if (could_have_timers(run, run.processes[p])) {
      found = discover_timers(run, p, sites, run.order_of(run.processes[p]), should_stop);
    }
    for (const found_timer& one : found.timers) {
      const auto [start, stop] = sites.timer_frames(one.start, one.stop);
      timers.emplace_back(sites.location(start), sites.location(stop));
    }
    process_row& info = recorded.processes[p].info;
    info.lines_left_out += found.lines_skipped;
    const bool was_whole = info.cut == cut_reason::none || info.cut == cut_reason::unfollowed;
    if (found.search_unfinished && was_whole) info.cut = cut_reason::unsearched;
    lines = lines_to_keep(run, p, found.matched_lines, recorded.strings);
    for (const u32 t : run.processes[p].threads) {
      std::erase_if(recorded.threads[t].reads, [&](const read_row& read) {
        return found.timestamp_sites.contains(sites.site_of(read.stack));
      });
    }
  }
  drop_unused_strings(recorded, printed);
  return timers;
}

}  // namespace kerntime
