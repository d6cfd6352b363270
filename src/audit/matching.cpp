#include "audit/matching.hpp"

#include <optional>

namespace kerntime {
namespace {

// At these odds, at most one labelled number in twenty that is no timer's could pass for one.
constexpr double enough_odds = 20;
constexpr double strong_odds = 1000;
constexpr double overwhelming_odds = 100'000;
constexpr std::size_t tries_before_giving_up = 24;
constexpr std::size_t firm_habit = 6;
constexpr u64 most_steps_for_a_group = 5'000'000;
constexpr u64 most_steps = 150'000'000;

// Numbers at the same position in lines of the same shape: all are times, or none is.
struct number_group {
  std::size_t tried = 0;
  std::size_t matched = 0;
  u64 steps = 0;
  // How many numbers in a row were the lap that one series had just ended, and the last of them.
  std::size_t habit = 0;
  std::size_t habit_candidate = 0;
  double habit_unit_ns = 0;

  bool is_hopeless() const { return tried >= tries_before_giving_up && matched * 8 < tried; }
};

class matcher {
 public:
  matcher(const run_index& run, const std::vector<line_row>& lines,
          const std::vector<series>& candidates)
      : run_(run), lines_(lines), candidates_(candidates) {
    for (const series& candidate : candidates) explainers_.emplace_back(run, candidate);
    std::set<u64> shapes;
    for (const line_row& line : lines) shapes.insert(line_shape(run.string(line.printed)));
    unlabelled_prior_ = std::min(0.05, 0.5 / static_cast<double>(shapes.size() + 1));
  }

  // Sure matches go first, so that a rounded number is explained by a lap that they left.
  std::vector<match> run() {
    std::vector<match> unsure;
    std::map<u64, std::size_t> hopeless_lines;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      const std::string& line = run_.string(lines_[i].printed);
      const u64 shape = line_shape(line);
      if (hopeless_lines[shape] > tries_before_giving_up) continue;
      bool hopeful = false;
      for (printed_number& number : find_numbers(line)) {
        match attempt{i, shape * 64 + number.position, std::move(number), 0, {}, 0, false, false};
        number_group& group = groups_[attempt.shape];
        if (group.is_hopeless()) continue;
        hopeful = true;
        const bool habitual = follows_habit(group, attempt);
        if (!habitual && (group.steps > most_steps_for_a_group || steps_ > most_steps)) {
          skipped_lines.insert(i);
          continue;
        }
        ++group.tried;
        if (!habitual) explain_in(group, attempt);
        if (attempt.odds >= strong_odds) {
          accept(attempt);
        } else if (attempt.odds >= enough_odds || is_natural(attempt)) {
          ++group.matched;
          unsure.push_back(std::move(attempt));
        }
      }
      if (!hopeful) ++hopeless_lines[shape];
    }
    std::stable_partition(unsure.begin(), unsure.end(),
                          [](const match& m) { return !m.has_wrong_unit(); });
    for (match& attempt : unsure) {
      --groups_[attempt.shape].matched;
      if (steps_ < 2 * most_steps) explain(attempt);
      // A timer that is printed in the right unit is hardly printed in a wrong one too.
      if (attempt.has_wrong_unit() && attempt.how.weight > 0 &&
          explainers_[attempt.candidate].is_claimed(attempt.how.end - 1))
        continue;
      if (attempt.odds >= enough_odds || is_natural(attempt)) accept(attempt);
    }
    std::erase_if(accepted_, [&](const match& m) {
      return 2 * groups_[m.shape].matched < groups_[m.shape].tried && m.odds < overwhelming_odds;
    });
    std::ranges::stable_sort(accepted_, {}, &match::line);
    return std::move(accepted_);
  }

  std::set<std::size_t> skipped_lines;  // for lack of time

 private:
  struct contender {
    std::size_t candidate;
    std::size_t known;
    double weight;
    bool is_latest;
    explanation how;

    double strength() const { return weight * how.strength(); }
  };

  // A loop that has printed its latest lap several times running needs no further search.
  bool follows_habit(const number_group& group, match& attempt) {
    if (group.habit < firm_habit) return false;
    explainer& source = explainers_[group.habit_candidate];
    const std::size_t known = source.laps_known(lines_[attempt.line].start);
    attempt.how = source.explain_latest(attempt.number, known, group.habit_unit_ns);
    attempt.candidate = group.habit_candidate;
    attempt.odds = attempt.how.weight > 0 ? strong_odds : 0;
    return attempt.how.weight > 0;
  }

  void explain_in(number_group& group, match& attempt) {
    const u64 before = steps_;
    explain(attempt);
    group.steps += steps_ - before;
    const explanation& how = attempt.how;
    const bool latest =
        attempt.odds >= enough_odds && how.of == statistic::single && how.repeats == 1 &&
        how.end == explainers_[attempt.candidate].laps_known(lines_[attempt.line].start);
    if (!latest) return;
    const bool same =
        attempt.candidate == group.habit_candidate && how.unit_ns == group.habit_unit_ns;
    std::tie(group.habit, group.habit_candidate, group.habit_unit_ns) =
        std::tuple(same ? group.habit + 1 : 1, attempt.candidate, how.unit_ns);
  }

  // A program mostly prints what it has just measured.
  std::vector<contender> contenders_at(nanos moment) {
    std::vector<contender> contenders;
    nanos latest{};
    for (std::size_t c = 0; c < candidates_.size(); ++c) {
      const std::size_t known = explainers_[c].laps_known(moment);
      if (known == 0) continue;
      contenders.push_back({c, known, candidates_[c].plausibility, false, {}});
      latest = std::max(latest, candidates_[c].laps[known - 1].known_at());
    }
    double total = 0;
    for (contender& one : contenders) {
      one.is_latest = candidates_[one.candidate].laps[one.known - 1].known_at() == latest;
      if (!one.is_latest) one.weight *= 0.5;
      total += one.weight;
    }
    for (contender& one : contenders) one.weight /= total;
    steps_ += candidates_.size();
    return contenders;
  }

  void explain(match& attempt) {
    const printed_number& number = attempt.number;
    double prior = unlabelled_prior_;
    if (number.is_labelled()) prior = number.unit_ns > 0 ? 1 : 0.3;
    std::vector<contender> contenders = contenders_at(lines_[attempt.line].start);
    attempt.odds = 0;
    attempt.how = {};
    if (contenders.empty()) return;

    for (const bool thorough : {false, true}) {
      for (contender& one : contenders) {
        explainer& source = explainers_[one.candidate];
        one.how = source.explain(number, one.known,
                                 thorough && (one.weight > 0.002 || contenders.size() < 64));
        steps_ += std::exchange(source.steps, 0);
      }
      const contender& best = *std::ranges::max_element(contenders, {}, &contender::strength);
      attempt.candidate = best.candidate;
      attempt.how = best.how;
      attempt.follows_stop = best.is_latest && best.how.end == best.known;
      attempt.odds = prior * best.strength();
      attempt.in_doubt = std::ranges::any_of(contenders, [&](const contender& other) {
        return other.how.weight > 0 && other.strength() * 2.5 > best.strength() &&
               !enclose_same_calls(best, other);
      });
      const bool is_latest_lap =
          best.how.end == best.known && !explainers_[best.candidate].is_claimed(best.how.shown);
      const bool names_statistic = number.said.least || number.said.most || number.said.median;
      if (attempt.odds >= strong_odds && is_latest_lap && !names_statistic &&
          (number.unit_ns == 0 || number.unit_ns == best.how.unit_ns))
        return;
    }
  }

  bool enclose_same_calls(const contender& first, const contender& second) const {
    const auto calls = [&](const contender& one) {
      const auto& laps = candidates_[one.candidate].laps;
      const thread_record& thread = run_.recorded.threads[laps[one.how.begin].thread];
      const std::size_t begin = first_from(thread.calls, laps[one.how.begin].when.start);
      const std::size_t end = first_from(thread.calls, laps[one.how.end - 1].when.end);
      return begin == end ? std::tuple<u32, std::size_t, std::size_t>()
                          : std::tuple(laps[0].thread, begin, end);
    };
    return first.candidate == second.candidate || calls(first) == calls(second);
  }

  // "12 ms" has too few digits to be proof. It is enough when the stacks already suggest that
  // timer, and nothing else has been matched to it.
  bool is_natural(const match& attempt) const {
    const printed_number& number = attempt.number;
    const explanation& how = attempt.how;
    if (how.weight == 0 || !number.is_labelled() ||
        explainers_[attempt.candidate].is_claimed(how.end - 1))
      return false;
    const double plausibility = candidates_[attempt.candidate].plausibility;
    // Among many such timers some would agree by chance, unless this one has only just stopped.
    const auto rivals = static_cast<double>(std::ranges::count_if(
        candidates_, [&](auto& c) { return c.plausibility >= plausibility; }));
    if (!attempt.follows_stop && rivals > 12 && rivals * how.chance > 0.005) return false;
    const bool two_digits = number.value >= 10 * number.nonzero_step;
    if (number.unit_ns == how.unit_ns)
      return plausibility >= (two_digits ? 0.35 : 0.4) && how.weight >= 0.06;
    return plausibility >= 0.9 && number.value >= 10 * number.step && how.repeats == 1 &&
           how.weight >= (number.unit_ns > 0 ? 0.005 : 0.04);
  }

  void accept(const match& found) {
    explainers_[found.candidate].claim(found.how);
    ++groups_[found.shape].matched;
    accepted_.push_back(found);
  }

  const run_index& run_;
  const std::vector<line_row>& lines_;
  const std::vector<series>& candidates_;
  std::vector<explainer> explainers_;
  std::unordered_map<u64, number_group> groups_;
  std::vector<match> accepted_;
  double unlabelled_prior_;
  u64 steps_ = 0;
};

// Timestamps that count from the start of the run lead their lines, and share their start.
void set_aside_relative_timestamps(matched_output& found, const std::vector<series>& candidates) {
  const auto origin = [&](const match& m) {
    return candidates[m.candidate].laps[m.how.begin].when.start;
  };
  const auto could_be = [&](const match& m) {
    return m.number.leading && m.how.of == statistic::single &&
           !candidates[m.candidate].clock.events;
  };
  std::map<nanos, std::set<nanos>> stops;
  for (const match& m : found.matches) {
    if (could_be(m)) stops[origin(m)].insert(candidates[m.candidate].laps[m.how.begin].when.end);
  }
  std::erase_if(found.matches, [&](const match& m) {
    if (!could_be(m) ||
        (stops[origin(m)].size() < 2 && !(m.number.bracketed && m.number.unit_ns == 0)))
      return false;
    found.timestamp_sites.insert({candidates[m.candidate].start, candidates[m.candidate].stop});
    return true;
  });
}

bool shows_value(const std::string& line, const read_row& read, const clock_kind& clock) {
  if (clock.counts_from_1970() && time_of_day_seconds(line) == read.value / 1s % 60) return true;
  return std::ranges::any_of(find_numbers(line), [&](const printed_number& number) {
    return std::ranges::any_of(std::array{1e9, 1e6, 1e3, 1.0}, [&](double unit) {
      const double value = as_double(read.value) / unit;
      return !clock.counts_cpu_time() && number.value > 1000 * number.step &&
             std::abs(value - number.value) <= number.step + value * 1e-15;
    });
  });
}

// Other timestamps show the value of the read just before their line.
void find_absolute_timestamps(matched_output& found, const run_index& run, const site_tree& sites,
                              const std::vector<line_row>& lines, const read_sequence& sequence) {
  constexpr nanos longest_delay = 20ms;
  std::map<site_id, int> tries;
  for (std::size_t i = 0; i < sequence.reads.size(); ++i) {
    const read_row& read = *sequence.reads[i];
    const site_id site = sites.site_of(read.stack);
    const std::size_t next = first_from(lines, read.start);
    if (next == lines.size() || lines[next].start - read.start > longest_delay || ++tries[site] > 4)
      continue;
    if (i + 1 < sequence.reads.size() && sequence.reads[i + 1]->start < lines[next].start) continue;
    if (shows_value(run.string(lines[next].printed), read, sequence.clock))
      found.timestamp_sites.insert(site);
  }
}

}  // namespace

matched_output match_output(const run_index& run, const site_tree& sites,
                            const std::vector<line_row>& lines,
                            const std::vector<series>& candidates,
                            const std::vector<read_sequence>& sequences) {
  matcher search(run, lines, candidates);
  matched_output found{search.run(), {}, 0};
  found.lines_skipped = search.skipped_lines.size();
  set_aside_relative_timestamps(found, candidates);
  for (const read_sequence& sequence : sequences) {
    if (!run.info_of(run.recorded.threads[sequence.thread]).interpreter)
      find_absolute_timestamps(found, run, sites, lines, sequence);
  }
  for (const match& m : found.matches) {
    found.timestamp_sites.erase(candidates[m.candidate].start);
    found.timestamp_sites.erase(candidates[m.candidate].stop);
  }
  return found;
}

}  // namespace kerntime
