#include "audit/find/series.hpp"

#include <ctime>
#include <map>

#include "audit/find/script_lines.hpp"
#include "audit/intent/label.hpp"

namespace kerntime {
namespace {

// How far back a stop looks for its start, in distinct sites.
constexpr std::size_t nearby_sites = 6;
constexpr std::size_t hot_loop_sites = 3;
constexpr std::size_t farthest_site = 128;
constexpr std::size_t hot_site_reads = 2000;
constexpr std::size_t spinning_reads = 16;
constexpr std::size_t script_lags = 6;
constexpr std::size_t most_laps = 3'000'000;

// Without a script's frames, its timers' sites are all alike. This tells them apart by their work.
// Zero if they enclose no submission or wait.
u64 work_signature(const process_clues& clues, u32 thread, interval when) {
  constexpr u64 calls_to_look_at = 64;
  const auto batches = clues.calls.within(thread, when);
  if (batches.empty()) return 0;
  const u64 ops = batches.back().ops_before + batches.back().ops - batches.front().ops_before;
  const u64 signature =
      ops == 0
          ? 0
          : ops * 1'000'003 + std::ranges::find_if(batches, &enclosed_calls::batch::ops)->first_op;
  u64 later_calls = 0;
  for (auto batch = batches.rbegin(); batch != batches.rend() && later_calls < calls_to_look_at;
       later_calls += batch++->calls) {
    if (later_calls + batch->calls_after_wait < calls_to_look_at) return signature * 2 + 1;
  }
  return signature * 2;
}

template <class Key>
std::vector<series> values_of(std::map<Key, series>& by_key) {
  std::vector<series> all;
  for (auto& [key, one] : by_key) {
    if (!one.laps.empty()) all.push_back(std::move(one));
  }
  return all;
}

site_id outermost_of(const site_tree& sites, site_id site) {
  while (sites.depth(site) > 1) site = sites.caller(site);
  return site;
}

std::vector<series> script_candidates(const process_clues& clues, const read_sequence& sequence) {
  const site_tree& sites = clues.sites;
  const bool uses_cuda = clues.info().cuda == cuda_state::traced;
  std::map<std::tuple<std::size_t, u64, u64>, series> by_work;
  // The interpreter's own reads, as for its lock, come from another function than the script's.
  std::map<u64, std::vector<const read_row*>> by_function;
  for (const read_row* read : sequence.reads) {
    const u64 function = clues.run.recorded.frames[read->stack].offset;
    auto& earlier = by_function[function];
    for (std::size_t lag = 1; lag <= std::min(earlier.size(), uses_cuda ? script_lags : 2); ++lag) {
      const lap candidate = lap_between(sequence.thread, *earlier[earlier.size() - lag], *read);
      const u64 signature = work_signature(clues, sequence.thread, candidate.when);
      if ((uses_cuda && signature == 0) || candidate.reading < 0ns) continue;
      series& one = by_work[{lag, signature, function}];
      one.clock = sequence.clock;
      one.start = one.stop = outermost_of(sites, sites.site_of(read->stack));
      one.plausibility = lag == 1 ? 0.35 : 0.05;
      one.laps.push_back(candidate);
    }
    earlier.push_back(read);
  }
  return values_of(by_work);
}

class native_candidates {
 public:
  native_candidates(const read_sequence& sequence, const site_tree& sites,
                    const std::set<std::pair<site_id, site_id>>& likely)
      : sequence_(sequence), sites_(sites), likely_(likely) {}

  std::vector<series> find() {
    for (const read_row* read : sequence_.reads) add(*read);
    std::vector<series> all = values_of(by_sites_);
    for (const recent_site& site : recent_) {
      if (site.reads < 4 || laps_ > most_laps) continue;
      all.push_back(pair_up(sequence_, sites_, site.id, site.id));
      all.back().plausibility = likely_.contains({site.id, site.id}) ? 1 : 0.05;
    }
    return all;
  }

 private:
  struct recent_site {
    site_id id;
    const read_row* last;
    std::size_t reads;
    std::size_t in_a_row;  // of its latest reads
  };

  void add(const read_row& read) {
    const site_id site = sites_.site_of(read.stack);
    const auto own = std::ranges::find(recent_, site, &recent_site::id);
    const std::size_t reads = own == recent_.end() ? 1 : own->reads + 1;
    in_a_row_ = own == recent_.begin() && own != recent_.end() ? in_a_row_ + 1 : 0;
    const std::size_t reach = reads > hot_site_reads ? hot_loop_sites : farthest_site;
    for (std::size_t rank = 0; rank < recent_.size(); ++rank) {
      const bool is_first_site = recent_[rank].last == sequence_.reads[0];
      if (rank >= reach && reads > hot_site_reads) break;
      if (rank < reach || is_first_site)
        consider(recent_[rank], site, read,
                 is_first_site ? std::min(rank, nearby_sites - 1) : rank);
    }
    if (own != recent_.end()) recent_.erase(own);
    recent_.insert(recent_.begin(), {site, &read, reads, in_a_row_ + 1});
    if (recent_.size() > 4 * farthest_site) recent_.erase(recent_.end() - 2);
  }

  // From the stop of one timer to the start of another, by their variables' names or their stacks.
  bool is_gap(site_id from, site_id to) const {
    const auto [first, second] = sites_.fork_of(from, to);
    const auto ends = variables_set_by(sites_.code(first));
    const auto begins = variables_set_by(sites_.code(second));
    if (!ends.empty() && !begins.empty() && are_named_start_and_stop(begins[0], ends[0]))
      return true;
    return std::ranges::count(likely_, from, &std::pair<site_id, site_id>::second) > 0 &&
           std::ranges::count(likely_, to, &std::pair<site_id, site_id>::first) > 0;
  }

  void consider(const recent_site& start, site_id stop, const read_row& read, std::size_t rank) {
    auto found = by_sites_.find({start.id, stop});
    if (found == by_sites_.end()) {
      const bool likely = likely_.contains({start.id, stop});
      const bool one_function = sites_.fork_of(start.id, stop).first != 0;
      if (!likely && rank >= nearby_sites && !(one_function && rank < 4 * nearby_sites)) return;
      double plausibility = one_function ? 0.1 : 0.02;
      if (rank == 0)
        plausibility = (one_function && !is_gap(start.id, stop)) || start.id == stop ? 0.4 : 0.1;
      if (start.id == stop && likely) plausibility = 0.9;
      const bool partial =
          sequence_.cut_sites.contains(start.id) || sequence_.cut_sites.contains(stop);
      found = by_sites_
                  .emplace(std::pair(start.id, stop),
                           series{sequence_.clock,
                                  start.id,
                                  stop,
                                  likely && start.id != stop ? 1 : plausibility,
                                  partial,
                                  {}})
                  .first;
    }
    std::vector<lap>& laps = found->second.laps;
    lap candidate = lap_between(sequence_.thread, *start.last, read);
    if (start.id != stop) candidate.starts = static_cast<u32>(start.in_a_row);
    const bool same_start = !laps.empty() && laps.back().when.start == candidate.when.start;
    // Once a site's reads are left out, its last recorded one is not the start of later stops.
    if (candidate.reading < 0ns || (sequence_.cut_sites.contains(start.id) && same_start)) return;
    if (same_start && in_a_row_ > spinning_reads) {
      laps.back() = candidate;  // of a loop that spins on the clock, only the last read matters
    } else if (laps_++ < most_laps || laps.size() < hot_site_reads) {
      laps.push_back(candidate);
    } else {
      found->second.partial = true;
    }
  }

  const read_sequence& sequence_;
  const site_tree& sites_;
  const std::set<std::pair<site_id, site_id>>& likely_;
  std::vector<recent_site> recent_;  // latest first
  std::map<std::pair<site_id, site_id>, series> by_sites_;
  std::size_t in_a_row_ = 0;
  std::size_t laps_ = 0;
};

}  // namespace

lap lap_between(u32 thread, const read_row& start, const read_row& stop) {
  const bool known = start.sleeps != 0 && stop.sleeps != 0;
  const bool slept = known && stop.sleeps > start.sleeps;
  return {thread,
          slept,
          known,
          slept && stop.sleeps - start.sleeps < 500,
          {start.start, stop.start},
          stop.value - start.value,
          nullptr};
}

bool clock_kind::counts_cpu_time() const {
  return !events && (id == CLOCK_PROCESS_CPUTIME_ID || id == CLOCK_THREAD_CPUTIME_ID);
}
bool clock_kind::counts_from_1970() const {
  return !events && (id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE || id == CLOCK_TAI);
}

nanos clock_kind::resolution() const {
  if (events) return 500ns;
  if (function == clock_function::time) return 1s;
  if (id == CLOCK_REALTIME_COARSE || id == CLOCK_MONOTONIC_COARSE) return 4ms;
  return function == clock_function::gettimeofday || function == clock_function::clock ? 1us : 1ns;
}

std::vector<read_sequence> read_sequences(const process_clues& clues) {
  std::vector<read_sequence> sequences;
  const site_tree& sites = clues.sites;
  std::set<site_id> timestamps;
  for (const timestamp_row& row : clues.run.recorded.processes[clues.process].timestamps)
    timestamps.insert(sites.site_of(row.stack));
  std::unordered_map<site_id, bool> is_no_timer;
  for (const u32 t : clues.run.threads_of(clues.process)) {
    // A script's timer reads one function twice. Others, such as time.sleep, read the same clock.
    std::map<std::pair<clock_kind, u64>, read_sequence> by_clock;
    std::set<site_id> cut_sites;
    for (const read_row& read : clues.run.recorded.threads[t].reads) {
      const site_id site = sites.site_of(read.stack);
      const auto [left_aside, is_new] = is_no_timer.try_emplace(site);
      if (is_new)
        left_aside->second = sites.is_kerntimes_own(site) || sites.is_schedulers_own(site) ||
                             timestamps.contains(site) ||
                             (read.clock == CLOCK_MONOTONIC && sites.is_in_script(site) &&
                              only_waits(sites.code(site)));
      if (left_aside->second) continue;
      if (read.function == clock_function::left_out) {
        cut_sites.insert(site);
      } else {
        const u64 function =
            sites.is_in_script(site) ? clues.run.recorded.frames[read.stack].offset + 1 : 0;
        by_clock[{{false, read.function, read.clock}, function}].reads.push_back(&read);
      }
    }
    for (auto& [key, sequence] : by_clock) {
      if (sequence.reads.size() > 1)
        sequences.push_back({t, key.first, std::move(sequence.reads), cut_sites,
                             !clues.info().interpreter || key.second != 0});
    }
  }
  return sequences;
}

series pair_up(const read_sequence& sequence, const site_tree& sites, site_id start, site_id stop) {
  series paired{sequence.clock,
                start,
                stop,
                1,
                sequence.cut_sites.contains(start) || sequence.cut_sites.contains(stop),
                {}};
  const read_row* open = nullptr;
  for (const read_row* read : sequence.reads) {
    const site_id site = sites.site_of(read->stack);
    if (site == stop && open != nullptr) {
      if (read->value >= open->value)
        paired.laps.push_back(lap_between(sequence.thread, *open, *read));
      open = nullptr;
    } else if (site == start) {
      open = read;
    }
  }
  return paired;
}

std::vector<series> host_candidates(const process_clues& clues, const read_sequence& sequence,
                                    const std::set<std::pair<site_id, site_id>>& likely) {
  if (!sequence.has_sites) return script_candidates(clues, sequence);
  const site_tree& sites = clues.sites;
  std::vector<series> all = native_candidates(sequence, sites, likely).find();
  if (!clues.info().interpreter) return all;
  // A library that compiles reads the clock at so many places that a script's start is lost to
  // view.
  std::unordered_map<site_id, bool> known;  // a site may be read a million times
  const auto is_librarys = [&](site_id site) {
    const auto [answer, is_new] = known.try_emplace(site);
    if (is_new) answer->second = sites.is_in_script(site) && sites.is_python_librarys(site);
    return answer->second;
  };
  read_sequence own = sequence;
  if (std::erase_if(own.reads, [&](const read_row* read) {
        return is_librarys(sites.site_of(read->stack));
      }) == 0)
    return all;
  std::erase_if(
      all, [&](const series& one) { return !is_librarys(one.start) && !is_librarys(one.stop); });
  std::ranges::move(native_candidates(own, sites, likely).find(), std::back_inserter(all));
  return all;
}

std::vector<series> event_series(const process_clues& clues) {
  std::map<std::tuple<u32, site_id, site_id, u64>, series> by_place;
  std::map<site_id, bool> is_foreign;
  const site_tree& sites = clues.sites;
  for (const event_reading& reading : clues.order.readings()) {
    const call_kind& call = clues.run.kind(reading.call);
    const bool marked = reading.start && reading.stop;
    // Events recorded in a graph, or before recording began, say nothing of where the timer is.
    if (!marked &&
        (call.status == 0 ||
         !clues.run.windows_of(clues.process).covers({clues.info().start, reading.call.end()})))
      continue;
    const site_id start = sites.site_of(reading.start ? reading.start->stack : call.stack);
    const site_id stop = sites.site_of(reading.stop ? reading.stop->stack : call.stack);
    const auto [verdict, is_new] = is_foreign.try_emplace(start);
    if (is_new)
      verdict->second = sites.is_inside_cuda_library(start) || sites.is_kerntimes_own(start);
    if (verdict->second) continue;

    lap one;
    one.thread = reading.start ? reading.start->thread : reading.thread;
    one.when = {reading.start ? reading.start->call.start : reading.call.start,
                reading.stop ? reading.stop->call.end : reading.call.end()};
    one.reading = reading.value;
    one.events = &reading;
    if (one.reading < 0ns) continue;
    const bool script = clues.info().interpreter && !sites.is_in_script(start);
    series& found =
        script ? by_place[{reading.thread, 0, 0, work_signature(clues, one.thread, one.when)}]
               : by_place[{reading.thread, start, stop, 0}];
    if (found.laps.empty())
      found = {{true, {}, 0}, start, stop, 1, clues.order.readings_left_out(), {}};
    found.laps.push_back(one);
  }
  std::vector<series> all = values_of(by_place);
  for (series& one : all) std::ranges::stable_sort(one.laps, {}, &lap::known_at);
  return all;
}

std::vector<series> merged_over_callers(const std::vector<series>& candidates,
                                        const site_tree& sites) {
  std::map<std::tuple<clock_kind, std::string, u32, u32>, std::vector<const series*>> by_lines;
  for (const series& one : candidates) {
    if (one.plausibility < as_the_stacks_suggest) continue;
    const auto [start, stop] = sites.timer_frames(one.start, one.stop);
    const source_location where = sites.location(start);
    if (where.line != 0)
      by_lines[{one.clock, where.file, where.line, sites.location(stop).line}].push_back(&one);
  }
  std::vector<series> all;
  for (const auto& [lines, callers] : by_lines) {
    if (callers.size() < 2) continue;
    all.push_back({callers[0]->clock, callers[0]->start, callers[0]->stop, 0.2, false, {}});
    series& merged = all.back();
    for (const series* one : callers) {
      merged.partial |= one->partial;
      merged.laps.insert(merged.laps.end(), one->laps.begin(), one->laps.end());
      merged.merged_sites.insert(merged.merged_sites.end(), {one->start, one->stop});
    }
    std::ranges::stable_sort(merged.laps, {}, &lap::known_at);
  }
  return all;
}

}  // namespace kerntime
