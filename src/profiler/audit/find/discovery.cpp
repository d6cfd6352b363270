#include "audit/find/discovery.hpp"

#include <ctime>

#include "audit/find/corroboration.hpp"
#include "audit/find/inference.hpp"
#include "audit/find/lap_rates.hpp"
#include "audit/find/printed_rates.hpp"
#include "audit/find/script_lines.hpp"
#include "audit/find/subtractions.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_candidates = 3000;
constexpr std::size_t most_timers_told_apart_by_words = 1000;
constexpr u64 unprinted_key = UINT64_MAX;  // beyond any line's shape

// The timer that has it, and its index there.
using owner_of_lap = std::optional<std::pair<std::size_t, std::size_t>>;

u64 hash_of_bytes(const auto& value) {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(&value), sizeof value});
}

class timer_finder {
 public:
  explicit timer_finder(const process_clues& clues)
      : clues_(clues),
        sites_(clues.sites),
        lines_(clues.lines),
        script_(clues.info().interpreter),
        sequences_(read_sequences(clues)),
        candidates_(event_series(clues)),
        has_script_frames_(script_ &&
                           std::ranges::count(clues.run.recorded.frames, language::python,
                                              &frame_row::written_in) > 0) {}

  discovery find(const std::function<bool()>& should_stop) {
    if (sequences_.empty() && candidates_.empty()) {
      note_unpaired();
      return std::move(result_);
    }
    for (const read_sequence& sequence : sequences_)
      subtractions_[&sequence] = find_subtractions(sequence, sites_);
    add_host_candidates();
    std::ranges::move(merged_over_callers(candidates_, sites_), std::back_inserter(candidates_));
    const matched_output output = match_output(clues_, candidates_, sequences_, should_stop);
    // Outside a script, the stacks still show the timers.
    result_.search_unfinished = output.interrupted || (script_ && output.skipped_new_shape);
    result_.timestamp_sites = output.timestamp_sites;
    result_.lines_skipped = output.lines_skipped;
    add_printed(output.matches);
    add_unprinted_events();
    add_inferred();
    drop_benchmarkers_trials();
    find_rates_of_laps(clues_, result_);
    settle_doubts();
    find_rates_past_peak(clues_, result_);
    note_unpaired();
    return std::move(result_);
  }

 private:
  // The interpreter reads clocks for itself too, at lines that call none.
  bool may_take_a_reading(site_id site) const {
    const std::string& code = sites_.code(sites_.nearest_users(site));
    return !script_ || code.empty() || takes_a_reading(code) || takes_a_date(code);
  }

  // Some library records every script's events, so theirs are told by where the stacks part.
  bool is_librarys(const series& one) const {
    if (!has_script_frames_) return false;
    return one.clock.events
               ? !sites_.is_in_script(one.start) || !sites_.are_users_timer(one.start, one.stop)
               : sites_.is_python_librarys(one.start) && sites_.is_python_librarys(one.stop);
  }

  // Pairs the reads that no subtraction accounts for, and adds those that one does to `taken`.
  std::vector<inferred_pair> other_pairs(const read_sequence& sequence, std::set<site_id>& taken) {
    std::set<site_id> starts;
    for (const subtraction& one : subtractions_[&sequence]) {
      taken.insert(one.paired.stop), taken.insert(one.only_starts.begin(), one.only_starts.end());
      starts.insert(one.starts.begin(), one.starts.end());
    }
    std::vector<inferred_pair> pairs = infer_pairs(sequence, sites_, lines_, taken);
    std::erase_if(pairs, [&](const inferred_pair& pair) { return starts.contains(pair.start); });
    taken.insert(starts.begin(), starts.end());
    return pairs;
  }

  void add_host_candidates() {
    if (std::ranges::all_of(lines_,
                            [](const output_line& line) { return line.characters.empty(); }))
      return;
    for (const read_sequence& sequence : sequences_) {
      std::set<std::pair<site_id, site_id>> likely;
      for (const auto& [starts, only_starts, paired] : subtractions_[&sequence]) {
        if (starts.size() > 1) candidates_.push_back(paired);
        if (starts.size() == 1) likely.insert({paired.start, paired.stop});
      }
      if (sequence.has_sites) {
        std::set<site_id> settled;
        for (const inferred_pair& pair : other_pairs(sequence, settled)) {
          if (!pair.in_doubt && (may_take_a_reading(pair.start) || may_take_a_reading(pair.stop)))
            likely.insert({pair.start, pair.stop});
        }
      }
      std::ranges::move(host_candidates(clues_, sequence, likely), std::back_inserter(candidates_));
    }
    for (series& one : candidates_) {
      one.is_librarys = is_librarys(one);
      if (one.is_librarys) one.plausibility *= 0.2;
    }
    std::ranges::stable_sort(candidates_, std::greater{}, &series::plausibility);
    while (candidates_.size() > most_candidates && !candidates_.back().clock.events)
      candidates_.pop_back();
  }

  // The same place in several threads, or printed again and again in the same words, is one timer.
  found_timer& timer_for(const series& source, u64 shape) {
    const auto [entry, added] = by_place_.try_emplace(
        {source.clock, source.start, source.stop, shape}, result_.timers.size());
    if (added)
      result_.timers.push_back(
          {source.clock, source.start, source.stop, false, false, {}, {}, {}, {}, "", {}, {}, 0});
    found_timer& timer = result_.timers[entry->second];
    timer.partial |= source.partial;
    return timer;
  }

  // A test runner prints every lap under another name. Past a point, the names no longer make
  // separate timers, though whatever a verdict depends on still does.
  u64 key_for(const match& m) const {
    const series& source = candidates_[m.candidate];
    // A line's least, mean and most are of one timer, and so is a list of its laps.
    if (!of_further_loops_.contains({m.candidate, m.shape}) &&
        lines_of_statistics_.contains({m.candidate, m.first_of_its_line()}))
      return m.first_of_its_line();
    if (result_.timers.size() < most_timers_told_apart_by_words ||
        by_place_.contains({source.clock, source.start, source.stop, m.shape}))
      return m.shape;
    const std::array<double, 4> figure{static_cast<double>(m.candidate), m.number.unit_ns,
                                       m.how.unit_ns, static_cast<double>(m.how.of)};
    return ~(hash_of_bytes(figure) ^ hash_of_bytes(m.number.said));
  }

  void add_printed(const std::vector<match>& matches) {
    std::vector<std::vector<owner_of_lap>> owners(candidates_.size());  // by candidate and lap
    for (const match& m : matches) {
      const match& before = (&m)[&m == matches.data() ? 0 : -1];
      const bool continues =
          &before != &m && before.line == m.line && before.candidate == m.candidate;
      const bool is_statistic = m.how.of != statistic::single;
      const bool restates =
          continues && before.how.begin == m.how.begin && before.how.end == m.how.end;
      if (is_statistic || restates || (continues && !m.number.said.names_something))
        lines_of_statistics_.insert({m.candidate, m.first_of_its_line()});
      if (continues && is_statistic && before.how.of == m.how.of && before.how.end <= m.how.begin)
        of_further_loops_.insert({m.candidate, m.shape});
    }
    for (const match& m : matches) {
      const series& source = candidates_[m.candidate];
      result_.matched_lines.try_emplace(result_.matched_lines.end(), m.line);
      if (!source.clock.events) {
        taken_.insert({source.start, source.stop});
        taken_.insert(source.merged_sites.begin(), source.merged_sites.end());
      }
      // A loop's mean belongs to the timer whose laps have already been printed.
      owners[m.candidate].resize(source.laps.size());
      const owner_of_lap owner = owners[m.candidate][m.how.end - 1];
      const u64 key = owner ? 0 : key_for(m);
      printed_.try_emplace(m.candidate, key);  // its first match has no owner
      found_timer& timer = owner ? result_.timers[owner->first] : timer_for(source, key);
      const auto number = static_cast<std::size_t>(&timer - result_.timers.data());
      const bool whole = m.how.of == statistic::sum || m.how.of == statistic::mean;
      const printed_row row{lines_[m.line].characters, m.how.of, m.how.repeats};
      if (!timer.rows.empty() && m.line == last_line_of_[number] && whole) timer.rows.back() = row;
      for (std::size_t i = m.how.begin; i < m.how.end; ++i) {
        owner_of_lap& entry = owners[m.candidate][i];
        if (!entry) {
          entry.emplace(number, timer.laps.size());
          timer.laps.push_back(source.laps[i]);
          timer.shown.push_back(false);
          if (std::exchange(last_line_of_[number], m.line) != m.line || timer.rows.empty())
            timer.rows.push_back(row);
          timer.row_of_lap.push_back(static_cast<u32>(timer.rows.size() - 1));
        }
        if (entry->first == number && (whole || i == m.how.shown))
          timer.shown[entry->second] = true;
      }
      quote_if_better(timer, m, owner.has_value());
    }
    for (std::size_t c = 0; c < candidates_.size(); ++c) add_unmatched(candidates_[c], owners[c]);
  }

  // Only where the stacks leave no doubt that these are laps, and of which timer.
  void add_unmatched(const series& source, std::span<const owner_of_lap> owners) {
    std::set<std::size_t> timers;
    for (const owner_of_lap& owner : owners) {
      if (owner) timers.insert(owner->first);
    }
    if (timers.size() != 1 || source.plausibility < 1) return;
    for (std::size_t i = 0; i < owners.size(); ++i) {
      if (!owners[i] && !(source.clock.events && failed(source.laps[i])))
        result_.timers[*timers.begin()].unmatched_laps.push_back(source.laps[i]);
    }
  }

  // The first line stands for the timer, unless a later one sums it up, gives it in the wrong unit,
  // or gives the same laps more precisely.
  void quote_if_better(found_timer& timer, const match& m, bool repeats_laps) {
    const auto rank = [](const printed_number& number, const explanation& how) {
      return std::pair(number.unit_ns > 0 && number.unit_ns != how.unit_ns,
                       how.of == statistic::sum || how.of == statistic::mean);
    };
    timer.in_doubt = m.in_doubt && (timer.numbers_printed == 0 || timer.in_doubt);
    timer.numbers_printed += repeats_laps ? 0 : 1;
    const bool finer = repeats_laps && m.how.of == timer.how.of && timer.how.chance > 0.01 &&
                       m.how.chance < timer.how.chance;
    const auto order = rank(m.number, m.how) <=> rank(timer.number, timer.how);
    if (!timer.is_inferred() && (std::is_lt(order) || (std::is_eq(order) && !finer))) return;
    timer.line = lines_[m.line].characters;
    timer.number = m.number;
    timer.how = m.how;
  }

  void add_unprinted(const series& source, bool in_doubt, u64 key = unprinted_key) {
    if (source.laps.empty()) return;
    found_timer& timer = timer_for(source, key);
    timer.in_doubt |= in_doubt;
    timer.laps.insert(timer.laps.end(), source.laps.begin(), source.laps.end());
    timer.shown.resize(timer.laps.size(), true);
  }

  void add_unprinted_events() {
    std::set<const event_reading*> in_timers;
    for (const found_timer& timer : result_.timers) {
      for (const lap& one : timer.laps) in_timers.insert(one.events);
    }
    for (std::size_t c = 0; c < candidates_.size(); ++c) {
      series& source = candidates_[c];
      if (!source.clock.events || !source.merged_sites.empty()) continue;
      // A failed reading prints whatever its variable held, which matches nothing.
      std::erase_if(source.laps, [&](const lap& one) {
        return (printed_.contains(c) && !failed(one)) || in_timers.contains(one.events);
      });
      if (is_librarys(source)) continue;
      const u64 own_key = unprinted_key - (script_ && !has_script_frames_ ? c : 0);
      add_unprinted(source, false, printed_.contains(c) ? printed_.at(c) : own_key);
    }
  }

  bool failed(const lap& one) const { return clues_.run.kind(one.events->call).status != 0; }

  void add_inferred() {
    taken_.insert(result_.timestamp_sites.begin(), result_.timestamp_sites.end());
    const auto add = [&](const series& paired, bool in_doubt) {
      // time() also seeds random numbers, and times nothing that is over within a tick.
      if (paired.clock.function != clock_function::time ||
          std::ranges::any_of(paired.laps, [](const lap& one) { return one.when.length() >= 1s; }))
        add_unprinted(paired, in_doubt);
    };
    const std::set<site_id> printed = taken_;
    for (const read_sequence& sequence : sequences_) {
      if (!sequence.has_sites) continue;
      std::multiset<site_id> used(printed.begin(), printed.end());
      for (const subtraction& one : subtractions_[&sequence]) {
        if (!printed.contains(one.paired.stop)) used.insert(one.paired.start);
      }
      for (const auto& [starts, only_starts, paired] : subtractions_[&sequence]) {
        // One more reading from another timer's start may be only a log's timestamp.
        if (!printed.contains(paired.stop))
          add(paired, paired.laps.size() == 1 && used.count(paired.start) > 1);
      }
      for (const inferred_pair& pair : other_pairs(sequence, taken_))
        add(pair_up(sequence, sites_, pair.start, pair.stop), pair.in_doubt);
    }
  }

  // A library's benchmark first times a few calls, to learn how many to make.
  void drop_benchmarkers_trials() {
    const auto call_of = [&](const found_timer& timer) {
      const site_id fork = sites_.fork_of(timer.start, timer.stop).first;
      return std::pair(timer.clock, sites_.is_users(fork) ? 0 : sites_.nearest_users(fork));
    };
    std::map<std::pair<clock_kind, site_id>, nanos> last_ends;
    for (const found_timer& timer : result_.timers) {
      nanos& last = last_ends[call_of(timer)];
      last = std::max(last, timer.laps.back().when.end);
    }
    std::erase_if(result_.timers, [&](const found_timer& timer) {
      const auto call = call_of(timer);
      return timer.is_inferred() && sites_.is_in_script(call.second) &&
             timer.laps.back().when.end < last_ends[call];
    });
  }

  // A script's sleeps and locks read the monotonic clock too, so such reads say nothing.
  void note_unpaired() {
    std::set<site_id> seen = taken_;
    for (const found_timer& timer : result_.timers) seen.insert({timer.start, timer.stop});
    for (const timestamp_row& row : clues_.run.recorded.processes[clues_.process].timestamps)
      seen.insert(sites_.site_of(row.stack));
    std::size_t reads = 0;
    for (const u32 t : clues_.run.threads_of(clues_.process)) {
      for (const read_row& read : clues_.run.recorded.threads[t].reads) {
        const site_id site = sites_.site_of(read.stack);
        if (read.function == clock_function::time ||
            (script_ && (read.clock == CLOCK_MONOTONIC || !sites_.is_in_script(site))))
          continue;
        ++reads;
        if (seen.insert(site).second && sites_.could_be_timer(site) &&
            !sites_.is_kerntimes_own(site))
          result_.unpaired_sites.insert(site);
      }
    }
    if (reads < 2) result_.unpaired_sites.clear();
  }

  void settle_doubts() {
    for (found_timer& timer : result_.timers) {
      if (!timer.is_inferred() || !timer.in_doubt) continue;
      std::vector<nanos> others;
      for (const found_timer& other : result_.timers) {
        if (&other != &timer && others.size() < 8) others.push_back(other.laps.back().reading);
      }
      const auto figure = corroborating_figure(clues_, timer.laps.back(), others);
      timer.in_doubt = !figure;
      if (!figure) continue;
      // Such a line may well be data, so only the figure is kept, marked as no time.
      const auto [kept, is_new] = result_.matched_lines.try_emplace(figure->line);
      if (is_new || !kept->second.empty()) kept->second += figure->digits + " x ";
    }
  }

  const process_clues& clues_;
  const site_tree& sites_;
  std::span<const output_line> lines_;
  bool script_;
  std::vector<read_sequence> sequences_;
  std::map<const read_sequence*, std::vector<subtraction>> subtractions_;
  std::vector<series> candidates_;
  bool has_script_frames_;
  std::map<std::tuple<clock_kind, site_id, site_id, u64>, std::size_t> by_place_;
  std::map<std::size_t, u64> printed_;  // by candidate: the key of its first timer
  std::set<std::pair<std::size_t, u64>> lines_of_statistics_;  // candidates and shapes
  std::set<std::pair<std::size_t, u64>> of_further_loops_;     // than their lines' first numbers
  std::unordered_map<std::size_t, std::size_t> last_line_of_;  // by timer: that of its last row
  std::set<site_id> taken_;

  discovery result_;
};

}  // namespace

discovery discover_timers(const process_clues& clues, const std::function<bool()>& should_stop) {
  return timer_finder(clues).find(should_stop);
}

}  // namespace kerntime
