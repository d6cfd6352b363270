#include "audit/find/matching.hpp"

#include <optional>

#include "audit/find/line_families.hpp"
#include "audit/find/timestamps.hpp"
#include "audit/find/weak_matches.hpp"

namespace kerntime {
namespace {

// At these odds, at most one labelled number in twenty that is no timer's could pass for one.
constexpr double enough_odds = 20;
constexpr double strong_odds = 1000;
constexpr double overwhelming_odds = 100'000;
constexpr std::size_t tries_before_giving_up = 24;
constexpr std::size_t most_rows = 1000, most_cells = 50'000;  // kept to be matched together
constexpr double least_plausible_for_column = 0.1;
constexpr std::size_t young_habit = 2;
constexpr std::size_t firm_habit = 6;
constexpr std::size_t rows_apart = 4;
constexpr u64 most_steps_for_a_group = 5'000'000;
constexpr u64 most_steps = 60'000'000;
// Among many numbers that are no timers, some agree with a lap by chance. So after this many
// misses, a match must be strong enough to be unlikely among them all.
constexpr std::size_t misses_in_a_family = 8;
constexpr std::size_t misses_among_loners = 32;
constexpr double odds_for_each_miss = 100;
constexpr std::size_t lines_between_checks = 256;

// Where every cell passes for a reading by itself, the only question is whose readings they are.
// And a table with one column of times is likely to have more.
enum class column_case : u8 { alone, already_times, beside_times };

struct score {
  std::size_t tried = 0;
  std::size_t matched = 0;

  std::size_t missed() const { return tried - matched; }
  bool is_hopeless() const { return tried >= tries_before_giving_up && matched * 8 < tried; }
  // Whether some part of `all` might match this often, at the rate at which the rest of it does.
  // The margin is wide, since numbers that lie where laps are dense agree far above that rate.
  bool could_be_luck_among(const score& all) const {
    const auto numbers = static_cast<double>(all.tried);
    const double rate = static_cast<double>(all.matched - std::min(matched, all.matched)) / numbers;
    return numbers * std::pow(rate, matched) > 1 / overwhelming_odds;
  }
};

// Numbers at the same position in lines of the same shape: all are times, or none is.
struct number_group : score {
  u64 steps = 0;
};

// The same, across the shapes that one print statement seems to have made.
struct number_family : score {
  u64 steps = 0;
  // How many numbers in a row were one series' laps in turn, and the last of them.
  std::size_t habit = 0;
  std::size_t habit_candidate = 0;
  double habit_unit_ns = 0;
  std::size_t next_lap = 0;
  explanation statistic_printed;  // the last that it was; its weight is zero if none
};

// Numbers of one or two digits that follow the same word, in the same unit and precision.
struct lookalikes : score {
  std::size_t out_of_turn = 0;
  std::map<std::size_t, std::size_t> last_lap;  // by candidate

  bool are_data() const {
    const std::size_t against = missed() + out_of_turn;
    return missed() > 0 && against >= 2 && 3 * against >= tried;
  }
};

bool is_short(const printed_number& number) {
  return number.is_labelled() && number.value < 99.5 * number.step;
}

// The more readings a number would fit, the later it is explained.
struct vagueness {
  bool is_zero;
  double step_ns;

  auto operator<=>(const vagueness&) const = default;
};

vagueness vagueness_of(const printed_number& number) {
  return {number.value == 0, number.unit_ns > 0 ? number.step * number.unit_ns : HUGE_VAL};
}

vagueness vagueness_of(const printed_column& column) {
  vagueness least{true, HUGE_VAL};
  for (const auto& [row, cell] : column.cells) least = std::min(least, vagueness_of(cell.number));
  return least;
}

std::string_view word_before(std::string_view line, const printed_number& number) {
  const auto before = line.substr(0, line.rfind(number.digits));
  const auto end = std::find_if(before.rbegin(), before.rend(), is_word_byte);
  return {std::find_if_not(end, before.rend(), is_word_byte).base(), end.base()};
}

class matcher {
 public:
  matcher(const process_clues& clues, const std::vector<series>& candidates)
      : calls_(clues.calls), sites_(clues.sites), lines_(clues.lines), candidates_(candidates) {
    for (const series& candidate : candidates) explainers_.emplace_back(calls_, candidate);
    std::vector<std::string_view> examples;
    std::unordered_map<u64, std::size_t> numbered(lines_.size());
    for (const auto& [start, printed] : lines_) {
      const auto [shape, is_new] = numbered.try_emplace(line_shape(printed), examples.size());
      if (is_new) examples.emplace_back(printed);
      shape_of_line_.push_back(shape->second);
      last_printed_.resize(examples.size());
      lines_of_shape_.resize(examples.size());
      ++lines_of_shape_[shape->second];
      like_line_before_.push_back(std::exchange(last_printed_[shape->second], start));
    }
    family_of_shape_ = line_families(examples);
    groups_.reserve(examples.size());
    unlabelled_prior_ = std::min(0.05, 0.5 / static_cast<double>(examples.size() + 1));
  }

  // Sure matches go first, so that a rounded number is explained by a lap that they left.
  std::vector<match> run(const std::function<bool()>& should_stop) {
    std::vector<match> unsure;
    std::map<u64, printed_column> weak;  // by shape
    std::vector<std::size_t> hopeless_lines(family_of_shape_.size()), rows_seen = hopeless_lines;
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (i % lines_between_checks == 0 && should_stop && should_stop()) {
        interrupted = true;
        return {};
      }
      const std::size_t shape = shape_of_line_[i];
      const std::size_t row = rows_seen[shape]++;
      const bool keeps_cells = row < most_rows && cells_ < most_cells;
      if (hopeless_lines[shape] > tries_before_giving_up && !keeps_cells) continue;
      bool hopeful = false;
      for (printed_number& number : find_numbers(lines_[i].characters)) {
        match attempt{i,
                      shape * match::most_positions + number.position,
                      std::move(number),
                      0,
                      {},
                      0,
                      false,
                      false};
        if (groups_[attempt.shape].is_hopeless()) {
          if (keeps_cells) add_cell(weak[attempt.shape], row, attempt);
          continue;
        }
        hopeful = true;
        if (!search(attempt)) continue;
        if (attempt.how.of != statistic::single && attempt.odds >= enough_odds) {
          family_of(attempt).statistic_printed = attempt.how;
          statistic_in_column_[attempt.number.position] = {i, attempt.how};
        }
        if (attempt.odds >= strong_odds) {
          accept(attempt);
          continue;
        }
        if (keeps_cells) add_cell(weak[attempt.shape], row, attempt);
        if (!is_plausible(attempt)) continue;
        count_match(attempt, 1);
        unsure.push_back(std::move(attempt));
      }
      if (!hopeful) ++hopeless_lines[shape];
    }
    for (const column_case kind :
         {column_case::alone, column_case::already_times, column_case::beside_times})
      settle_columns(weak, kind);
    settle_statistics(weak);
    std::ranges::stable_sort(unsure, {}, [](const match& m) {
      return std::pair(m.has_wrong_unit(), vagueness_of(m.number));
    });
    for (match& attempt : unsure) {
      count_match(attempt, -1);
      if (settled_.contains(attempt.place())) continue;
      if (steps_ < 2 * most_steps) explain(attempt);
      // A timer that is printed in the right unit is hardly printed in a wrong one too.
      if (attempt.has_wrong_unit() && attempt.how.weight > 0 &&
          explainers_[attempt.candidate].is_claimed(attempt.how.end - 1))
        continue;
      if (is_plausible(attempt)) accept(attempt);
    }
    drop_coincidences();
    const auto late = std::ranges::is_sorted_until(accepted_, {}, &match::place);
    std::ranges::stable_sort(late, accepted_.end(), {}, &match::place);
    std::ranges::inplace_merge(accepted_, late, {}, &match::place);
    drop_short_coincidences();
    drop_repeated_times(accepted_, candidates_);
    move_to_whole_timers(accepted_, candidates_);
    return std::move(accepted_);
  }

  std::set<std::size_t> skipped_lines;  // for lack of time
  bool skipped_new_shape = false;
  bool interrupted = false;

 private:
  struct contender {
    std::size_t candidate;
    std::size_t known;
    double weight;
    bool is_latest;
    explanation how;

    double strength() const { return weight * how.strength(); }
  };

  number_family& family_of(const match& attempt) {
    const printed_number& number = attempt.number;
    return families_[{family_of_shape_[shape_of_line_[attempt.line]], number.position,
                      number.is_labelled() ? number.unit_ns : -1}];
  }

  // False if there was no time for it.
  bool search(match& attempt) {
    number_group& group = groups_[attempt.shape];
    number_family& family = family_of(attempt);
    const std::size_t habit_before = family.habit;
    const bool habitual = follows_habit(family, attempt);
    if (!habitual && (group.steps > most_steps_for_a_group || steps_ > most_steps)) {
      skipped_lines.insert(attempt.line);
      skipped_new_shape |= group.tried == 0 && family.matched == 0 && !family.is_hopeless();
      return false;
    }
    if (!habitual) {
      const u64 before = steps_;
      explain(attempt);
      group.steps += steps_ - before;
      family.steps += steps_ - before;
      // A short number is little proof alone, but enough as the next of several laps in turn.
      if (family.habit > std::max(habit_before, young_habit) && !is_plausible(attempt) &&
          attempt.candidate == family.habit_candidate && attempt.how.end == family.next_lap &&
          attempt.how.chance < 0.01)
        attempt.odds = strong_odds;
      if (family.habit == habit_before || attempt.candidate != family.habit_candidate)
        start_habit(family, attempt);
    }
    count_try(attempt);
    return true;
  }

  void count_try(match& attempt) {
    attempt.was_tried = true;
    ++groups_[attempt.shape].tried;
    ++family_of(attempt).tried;
    if (is_short(attempt.number)) ++lookalikes_of(attempt).tried;
  }

  void add_cell(printed_column& column, std::size_t row, const match& attempt) {
    const std::size_t shape = shape_of_line_[attempt.line];
    std::tie(column.rows, column.last_printed) =
        std::tie(lines_of_shape_[shape], last_printed_[shape]);
    column.cells.emplace_back(row, attempt);
    ++cells_;
  }

  // The lap that has just ended or, where output is buffered or saved up, the one after the last.
  explanation by_habit(const number_family& family, const match& attempt) {
    if (family.habit == 0 || family.is_hopeless()) return {};
    explainer& source = explainers_[family.habit_candidate];
    const std::size_t known = source.laps_known(lines_[attempt.line].start);
    const auto as_lap = [&](std::size_t lap) {
      return source.explain_as(attempt.number, known, lap, family.habit_unit_ns);
    };
    const explanation next = as_lap(family.next_lap);
    return next.weight > 0 ? next : as_lap(known - 1);
  }

  // A loop that has printed its laps in turn several times running needs no further search.
  bool follows_habit(number_family& family, match& attempt) {
    const explanation how = by_habit(family, attempt);
    if (how.weight == 0) return false;
    family.next_lap = how.end;
    if (++family.habit <= firm_habit) return false;
    std::tie(attempt.how, attempt.candidate, attempt.odds) =
        std::tie(how, family.habit_candidate, strong_odds);
    return true;
  }

  void start_habit(number_family& family, const match& attempt) {
    const explanation& how = attempt.how;
    if (!is_plausible(attempt) || how.of != statistic::single || how.repeats != 1) return;
    const bool is_firm = family.habit >= firm_habit &&
                         attempt.candidate == family.habit_candidate &&
                         how.unit_ns == family.habit_unit_ns;
    std::tie(family.habit, family.habit_candidate, family.habit_unit_ns, family.next_lap) =
        std::tuple(is_firm ? family.habit : 1, attempt.candidate, how.unit_ns, how.end);
  }

  double prior_of(const printed_number& number) const {
    return number.unit_ns > 0 ? 1 : number.is_labelled() ? 0.3 : unlabelled_prior_;
  }

  // Zeros fit any short stretch. So beyond the likely timers, they go only to a link of a chain
  // t1, t2, t3 whose stop no other number accounts for.
  bool may_print_zeros(const series& source) const {
    return source.plausibility >= as_the_stacks_suggest ||
           (sites_.depth(source.start) == sites_.depth(source.stop) &&
            !matched_stops_.contains(source.stop));
  }

  // Empty if no series explains it well enough.
  std::vector<match> in_turn(const printed_column& column, bool is_zero, double least_odds) {
    column_match best{{}, least_odds};
    for (std::size_t c = 0; c < candidates_.size() && steps_ < 2 * most_steps; ++c) {
      const series& source = candidates_[c];
      if (source.plausibility < least_plausible_for_column || (is_zero && !may_print_zeros(source)))
        continue;
      column_match found = explain_column(column, explainers_[c], lines_);
      steps_ += std::exchange(explainers_[c].steps, 0);
      if ((found.odds *= source.plausibility) <= best.odds) continue;
      best = std::move(found);
      for (match& one : best.matches) std::tie(one.candidate, one.in_doubt) = std::pair(c, false);
    }
    return std::move(best.matches);
  }

  void settle(std::vector<match> together) {
    for (match& m : together) {
      if (!m.was_tried) count_try(m);
      m.odds = strong_odds;
      accept(m);
      settled_.insert(m.place());
    }
  }

  // Takes out the columns that it settles.
  void settle_columns(std::map<u64, printed_column>& weak, column_case kind) {
    std::set<u64> with_times;
    for (const match& m : accepted_) with_times.insert(m.first_of_its_line());
    std::multimap<vagueness, u64> shapes;
    for (const auto& [shape, column] : weak) shapes.emplace(vagueness_of(column), shape);
    for (const auto& [rank, shape] : shapes) {
      const printed_column& column = weak.at(shape);
      const match& first = column.cells[0].second;
      if (column.cells.size() < 3 || 2 * column.cells.size() <= groups_[shape].missed() ||
          (kind == column_case::beside_times && !with_times.contains(first.first_of_its_line())) ||
          (kind == column_case::already_times && groups_[shape].missed() > 0))
        continue;
      const double prior = kind == column_case::alone ? prior_of(first.number) : 1;
      settle(in_turn(column, rank.is_zero,
                     kind == column_case::already_times ? 1 : strong_odds / prior));
      if (settled_.contains(first.place())) weak.erase(shape);
    }
  }

  void settle_statistics(const std::map<u64, printed_column>& weak) {
    std::map<decltype(explanation{}.manner()), std::vector<match>> by_manner;
    for (const auto& [shape, column] : weak) {
      for (const auto& [row, cell] : column.cells) {
        if (cell.how.of != statistic::single && cell.follows_stop && !is_plausible(cell))
          by_manner[cell.how.manner()].push_back(cell);
      }
    }
    std::size_t numbers = 0;
    for (const auto& [key, family] : families_) numbers += family.tried;
    for (auto& [manner, alike] : by_manner) {
      if (odds_of_several_loops(alike, numbers) >= strong_odds) settle(std::move(alike));
    }
  }

  void drop_coincidences() {
    score loners;  // families too small to speak for themselves
    std::size_t all_misses = 0;
    for (const auto& [key, family] : families_) {
      if (std::get<2>(key) < 0) continue;  // unlabelled numbers are doubted from the start
      all_misses += family.missed();
      if (family.tried >= misses_in_a_family) continue;
      loners.tried += family.tried;
      loners.matched += family.matched;
    }
    const double among_all =
        std::max(overwhelming_odds, odds_for_each_miss * static_cast<double>(all_misses));
    std::erase_if(accepted_, [&](const match& m) {
      const score& group = groups_[m.shape];
      const score& family = family_of(m);
      const bool is_loner = family.tried < misses_in_a_family;
      const bool among_data =
          is_loner ? loners.missed() >= std::max(misses_among_loners, 4 * loners.matched)
                   : family.missed() >= std::max(misses_in_a_family, family.matched + 1);
      const bool repeats_itself = group.matched >= 3 && group.matched >= group.missed() &&
                                  !group.could_be_luck_among(is_loner ? loners : family);
      if (among_data && !repeats_itself) return m.odds < among_all;
      return group.matched < group.missed() && m.odds < overwhelming_odds;
    });
  }

  lookalikes& lookalikes_of(const match& attempt) {
    const printed_number& number = attempt.number;
    return lookalikes_[{word_before(lines_[attempt.line].characters, number), number.unit_ns,
                        number.step}];
  }

  // A few laps are enough to explain some short numbers by chance, but not all of them in turn.
  void drop_short_coincidences() {
    for (const match& m : accepted_) {
      if (!is_short(m.number)) continue;
      lookalikes& all = lookalikes_of(m);
      ++all.matched;
      if (m.how.of == statistic::single &&
          std::exchange(all.last_lap[m.candidate], m.how.end) > m.how.end)
        ++all.out_of_turn;
    }
    std::erase_if(accepted_, [&](const match& m) {
      return is_short(m.number) && m.odds < strong_odds && lookalikes_of(m).are_data();
    });
  }

  // A program mostly prints what it has just measured, and a library's reading at once if at all.
  std::vector<contender> contenders_at(std::size_t line) {
    const nanos moment = lines_[line].start;
    const nanos stale_before = std::max(moment - 1s, line > 0 ? lines_[line - 1].start : 0ns);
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
      const nanos ended = candidates_[one.candidate].laps[one.known - 1].known_at();
      if (candidates_[one.candidate].is_librarys && ended < stale_before) one.weight *= 0.005;
      one.is_latest = ended == latest;
      if (!one.is_latest) one.weight *= 0.5;
      total += one.weight;
    }
    for (contender& one : contenders) one.weight /= total;
    steps_ += candidates_.size();
    return contenders;
  }

  // What its print statement gave before or, as in a table, the same column of a line just above.
  explanation usual_statistic(const match& attempt) {
    const explanation& own = family_of(attempt).statistic_printed;
    const auto& [line, above] = statistic_in_column_[attempt.number.position];
    return own.weight > 0 || attempt.line - line > rows_apart ? own : above;
  }

  void explain(match& attempt) {
    const printed_number& number = attempt.number;
    std::vector<contender> contenders = contenders_at(attempt.line);
    attempt.odds = 0;
    attempt.how = {};
    if (contenders.empty()) return;

    const number_family& family = family_of(attempt);
    const explanation usual = usual_statistic(attempt);
    const bool worth_it = !family.is_hopeless() && family.steps <= most_steps_for_a_group;
    for (const bool thorough : {false, true}) {
      if (thorough && !worth_it && groups_[attempt.shape].matched == 0) return;
      for (contender& one : contenders) {
        explainer& source = explainers_[one.candidate];
        one.how = source.explain(
            number, one.known,
            {thorough ? source.laps_known(like_line_before_[attempt.line]) : 0, usual},
            thorough && (one.weight > 0.002 || contenders.size() < 64));
        steps_ += std::exchange(source.steps, 0);
      }
      const contender& best = *std::ranges::max_element(contenders, {}, &contender::strength);
      attempt.candidate = best.candidate;
      attempt.how = best.how;
      attempt.follows_stop = best.is_latest && best.how.end == best.known;
      attempt.odds = (best.how.is_like(usual) ? 1 : prior_of(number)) * best.strength();
      attempt.in_doubt = std::ranges::any_of(contenders, [&](const contender& other) {
        return other.how.weight > 0 && other.strength() * 2.5 > best.strength() &&
               !enclose_same_calls(best, other);
      });
      const bool is_latest_lap =
          best.how.end == best.known && !explainers_[best.candidate].is_claimed(best.how.shown);
      const bool names_statistic = number.said.least || number.said.most || number.said.median;
      if (attempt.odds >= strong_odds && is_latest_lap && !names_statistic && usual.weight == 0 &&
          (number.unit_ns == 0 || number.unit_ns == best.how.unit_ns))
        return;
    }
  }

  bool enclose_same_calls(const contender& first, const contender& second) const {
    const auto calls = [&](const contender& one) {
      const auto& laps = candidates_[one.candidate].laps;
      const auto batches =
          calls_.within(laps[one.how.begin].thread,
                        {laps[one.how.begin].when.start, laps[one.how.end - 1].when.end});
      return std::pair(batches.empty() ? nullptr : batches.data(), batches.size());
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
    const auto rivals_from = [&](double least) {
      return static_cast<double>(
          std::ranges::count_if(candidates_, [&](auto& c) { return c.plausibility >= least; }));
    };
    const bool is_as_stated = number.unit_ns == how.unit_ns && how.weight >= 0.06;
    // Three digits do for any two reads of one function, as in a chain t1, t2, t3, if they are few.
    if (is_as_stated && number.value >= 100 * number.nonzero_step && plausibility >= 0.1 &&
        rivals_from(0.1) * how.chance < 0.5 / enough_odds)
      return true;
    // Among many such timers some would agree by chance, unless this one has only just stopped.
    const double rivals = rivals_from(plausibility);
    if (!attempt.follows_stop && rivals > 12 && rivals * how.chance > 0.005) return false;
    // Integer division leaves nothing of a short time, whatever its unit was meant to be.
    if (number.value == 0 && number.step < 1 && number.unit_ns == 0)
      return plausibility >= 0.4 && number.said.is_plainly_a_reading();
    const bool two_digits = number.value >= 10 * number.nonzero_step;
    if (number.unit_ns == how.unit_ns)
      return is_as_stated && plausibility >= (two_digits ? 0.35 : 0.4);
    return plausibility >= as_the_stacks_suggest && number.value >= 10 * number.step &&
           how.repeats == 1 && how.weight >= (number.unit_ns > 0 ? 0.005 : 0.04);
  }

  bool is_plausible(const match& attempt) const {
    return attempt.odds >= enough_odds || is_natural(attempt);
  }

  void count_match(const match& found, int change) {
    for (score* counts : std::initializer_list<score*>{&groups_[found.shape], &family_of(found)})
      counts->matched += static_cast<std::size_t>(change);
  }

  void accept(const match& found) {
    explainers_[found.candidate].claim(found.how);
    count_match(found, 1);
    accepted_.push_back(found);
    matched_stops_.insert(candidates_[found.candidate].stop);
  }

  const enclosed_calls& calls_;
  const site_tree& sites_;
  std::span<const output_line> lines_;
  const std::vector<series>& candidates_;
  std::vector<explainer> explainers_;
  std::unordered_map<u64, number_group> groups_;
  std::vector<std::size_t> shape_of_line_;
  std::vector<nanos> like_line_before_;  // by line: when the last of its shape was printed
  std::vector<u64> family_of_shape_;
  std::vector<nanos> last_printed_;  // by shape
  std::vector<std::size_t> lines_of_shape_;
  std::map<std::tuple<u64, u32, double>, number_family> families_;  // with position and unit
  std::map<std::tuple<std::string_view, double, double>, lookalikes> lookalikes_;
  std::map<u32, std::pair<std::size_t, explanation>> statistic_in_column_;  // with its line
  std::vector<match> accepted_;
  std::set<site_id> matched_stops_;
  std::set<std::pair<std::size_t, u64>> settled_;  // the places of those accepted together
  double unlabelled_prior_;
  std::size_t cells_ = 0;
  u64 steps_ = 0;
};

}  // namespace

matched_output match_output(const process_clues& clues, const std::vector<series>& candidates,
                            const std::vector<read_sequence>& sequences,
                            const std::function<bool()>& should_stop) {
  matcher search(clues, candidates);
  matched_output found{
      search.run(should_stop), {}, 0, search.skipped_new_shape, search.interrupted};
  found.lines_skipped = search.skipped_lines.size();
  set_aside_timestamps(found, clues, candidates, sequences);
  return found;
}

}  // namespace kerntime
