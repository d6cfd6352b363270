#include "compare/saved/difference.hpp"

#include <array>
#include <cmath>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

// "Same" needs a change this small, from samples that were steady enough to have shown a larger.
constexpr double same_within = 0.02;
constexpr double steady_within = 0.1;
// An interval that lies wholly beyond this needs no further margin.
constexpr double plain_change = 0.1;
// Scatter alone does not put a time below this share of its quickest sample.
constexpr double least_of_quickest = 0.5;
// What events add to a GPU time, where one tool takes it off and another does not.
constexpr duration method_gap = 3us;

using pairing = std::vector<const figure*>;  // for each new figure, its old one or null

// Repeats of a name pair off in order. An alias pairs only figures that it alone names.
pairing pair_figures(const std::vector<figure>& before, const std::vector<figure>& after) {
  pairing pairs(after.size());
  std::multimap<std::pair<std::string, std::string>, const figure*> unpaired;
  for (const figure& one : before) unpaired.emplace(std::pair(one.group, one.name), &one);
  for (std::size_t i = 0; i < after.size(); ++i) {
    const std::pair key(after[i].group, after[i].name);
    const auto found = unpaired.lower_bound(key);
    if (found != unpaired.end() && found->first == key) pairs[i] = unpaired.extract(found).mapped();
  }
  std::map<std::string, std::pair<std::vector<const figure*>, std::vector<std::size_t>>> by_alias;
  for (const auto& [key, one] : unpaired) {
    for (const std::string& alias : one->aliases) by_alias[alias].first.push_back(one);
  }
  for (std::size_t i = 0; i < after.size(); ++i) {
    for (const std::string& alias : after[i].aliases) {
      if (pairs[i] == nullptr) by_alias[alias].second.push_back(i);
    }
  }
  std::vector<bool> taken(before.size());
  for (const auto& [alias, sides] : by_alias) {
    if (sides.first.size() != 1 || sides.second.size() != 1) continue;
    const figure* old = sides.first[0];
    const auto index = static_cast<std::size_t>(old - before.data());
    // Two variants of one benchmark are not the same thing just because each is its only one.
    const bool both_variants = old->aliases.size() > 1 && after[sides.second[0]].aliases.size() > 1;
    if (taken[index] || pairs[sides.second[0]] != nullptr ||
        (both_variants && alias != old->aliases[0]))
      continue;
    pairs[sides.second[0]] = old;
    taken[index] = true;
  }
  return pairs;
}

std::optional<duration> time_of(const figure& one) {
  const auto time = one.median ? one.median : one.mean;
  return one.problem.empty() && time > duration{} ? time : std::nullopt;
}

bool cache_modes_differ(const figure& old, const figure& now) {
  return old.cache != now.cache && !old.cache.empty() && !now.cache.empty();
}

bool uses_several_gpus(const figure_set& set) {
  std::set<std::string> numbers;
  for (const figure& one : set.figures) {
    if (!one.device.number.empty()) numbers.insert(one.device.number);
  }
  return numbers.size() > 1;
}

void name_gpus(figure_set& set) {
  for (figure& one : set.figures) {
    if (one.device.number.empty()) continue;
    one.name.insert(one.device.position, " on GPU " + one.device.number);
    for (std::string& alias : one.aliases) alias += alias_part(one.device.number);
  }
}

duration in_quadrature(duration a, duration b) {
  return duration(std::hypot(a.count(), b.count()));
}

// The margin at one end of a change's interval. Each side takes its part, so that the interval
// leaves out zero just when the difference exceeds the whole.
struct shared_margin {
  shared_margin(duration old_error, duration new_error)
      : whole(in_quadrature(old_error, new_error)),
        of_old(whole * (old_error / (old_error + new_error))),
        of_new(whole - of_old) {}

  duration whole, of_old, of_new;
};

class judge {
 public:
  judge(const diff_options& options, bool tools_differ)
      : options_(options), tools_differ_(tools_differ) {}

  change between(const figure& old, const figure& now, duration before, duration after) const {
    const bool only_means_agree =
        !(old.median && now.median) && old.mean > duration{} && now.mean > duration{};
    if (only_means_agree) std::tie(before, after) = std::pair(*old.mean, *now.mean);
    const bool on_gpu = !old.cache.empty() || !now.cache.empty();
    const duration bias = tools_differ_ && on_gpu ? method_gap : duration{};
    const shared_margin down(error_above(old, before), error_below(now, after));
    const shared_margin up(error_below(old, before), error_above(now, after));
    const duration margin = (after > before ? down : up).whole;
    const duration gap = abs(after - before);

    change found{now.group,
                 now.name,
                 before,
                 after,
                 after / before - 1,
                 std::max(after - down.of_new - bias, duration{}) / (before + down.of_old) - 1,
                 {},
                 change_verdict::unclear,
                 false,
                 false,
                 now.remark.empty() ? old.remark : now.remark};
    if (before > up.of_old) found.high = (after + up.of_new + bias) / (before - up.of_old) - 1;
    if (gap > verdict_margin * margin + bias || found.low > plain_change ||
        found.high.value_or(0) < -plain_change) {
      found.verdict = after > before ? change_verdict::slower : change_verdict::faster;
    } else if (found.high && gap <= same_within * before &&
               old.own_error + now.own_error + bias <= 2 * steady_within * before) {
      found.verdict = change_verdict::same;
    }
    const bool above = now.gated && options_.fail_above && found.share > *options_.fail_above;
    found.fails_gate = above && found.verdict == change_verdict::slower;
    found.may_pass_gate_by_noise = above && found.verdict == change_verdict::unclear;
    if (old.calls != now.calls)
      found.remark =
          text("{}, and {} before", counted(now.calls, now.name_of_call), count_text(old.calls));
    if (cache_modes_differ(old, now))
      found.remark = text("{} cache, and {} before", now.cache, old.cache);
    return found;
  }

 private:
  duration error_above(const figure& one, duration time) const {
    return in_quadrature(one.own_error, allowance(one, time));
  }

  // A stall or a drift can make the samples' error larger than the time itself. But it made them
  // slow, and is no reason to think that the time could be near zero.
  duration error_below(const figure& one, duration time) const {
    const duration reach = time - least_of_quickest * std::min(one.quickest, time);
    return in_quadrature(one.quickest > duration{} ? std::min(one.own_error, reach) : one.own_error,
                         allowance(one, time));
  }

  // Several processes measure most of that noise themselves, but not a machine's drift over days.
  duration allowance(const figure& one, duration time) const {
    return in_quadrature(options_.noise.value_or(one.noise.share) * time, one.noise.at_least) /
           std::sqrt(std::clamp(one.processes, 1U, 9U));
  }

  const diff_options& options_;
  bool tools_differ_;
};

std::vector<std::string> warnings_for(const std::string& old_file, const figure_set& before,
                                      const std::string& new_file, const figure_set& after) {
  std::vector<std::string> warnings;
  const auto compare = [&](const char* what, const std::string& old, const std::string& now) {
    if (old != now && !old.empty() && !now.empty())
      warnings.push_back(text("The {} differs: it was {}, and is now {}.", what, old, now));
  };
  compare("GPU", before.gpu, after.gpu);
  compare("driver", before.driver, after.driver);
  if (before.tool == after.tool) compare("CPU", before.cpu, after.cpu);
  compare("tool", before.tool, after.tool);
  if (before.tool != after.tool)
    warnings.back() +=
        text(" Their GPU times differ by up to {} for that alone, which the intervals allow for.",
             time_text(method_gap));
  for (const std::string& caveat : before.caveats)
    warnings.push_back(text("'{}' {}", old_file, caveat));
  for (const std::string& caveat : after.caveats)
    warnings.push_back(text("'{}' {}", new_file, caveat));
  return warnings;
}

std::string problem_of(const figure& one) {
  return one.problem.empty() ? "its time is zero." : one.problem;
}

// A failure or a skip is an answer. So is a time of zero.
bool is_unexplained(const figure& one) {
  return !one.problem.empty() && !one.failed && !one.skipped;
}

void find_gaps(const figure_set& before, const figure_set& after, const pairing& pairs,
               difference& found) {
  for (const std::string& gap : before.gaps)
    found.gaps.push_back(text("'{}' {}", found.old_file, gap));
  for (const std::string& gap : after.gaps)
    found.gaps.push_back(text("'{}' {}", found.new_file, gap));
  if (after.lacked_a_gpu && !before.gpu.empty())
    found.gaps.push_back(
        text("'{}' was made without a GPU, and '{}' with one.", found.new_file, found.old_file));
  if (after.omits_failures && !found.removed.empty())
    found.gaps.push_back(text("'{}' is not in '{}', and {} saves no row for what failed.",
                              found.removed[0].name, found.new_file, after.tool));
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const figure& now = after.figures[i];
    const figure* old = pairs[i];
    if (is_unexplained(now) || (now.skipped && old != nullptr && time_of(*old))) {
      found.gaps.push_back(
          text("'{}' has no time in '{}': {}", now.name, found.new_file, now.problem));
    } else if (old != nullptr && is_unexplained(*old)) {
      found.gaps.push_back(
          text("'{}' has no time in '{}': {}", old->name, found.old_file, old->problem));
    }
  }
}

[[noreturn]] void refuse_unrelated(const figure_set& before, const figure_set& after,
                                   const difference& found) {
  const auto without_stop = [](const std::string& words) {
    return words.substr(0, words.find_last_not_of('.') + 1);
  };
  const auto has_time = [](const figure& one) { return time_of(one).has_value(); };
  for (const auto& [file, set] : {std::pair(found.new_file, &after), {found.old_file, &before}}) {
    if (set->figures.empty() || std::ranges::any_of(set->figures, has_time)) continue;
    throw error(text("nothing is timed in '{}'. Its first row is '{}': {}", file,
                     set->figures[0].name, without_stop(problem_of(set->figures[0]))),
                "Run it again where its benchmarks can be timed");
  }
  if (found.gaps.size() > (after.omits_failures ? 1U : 0U))
    throw error("nothing is timed in both files: " + without_stop(found.gaps[0]),
                "Run it again, and give the file as the tool saved it");
  const auto example = [](const figure_set& set) {
    return set.figures.empty() ? "nothing" : text("'{}'", set.figures[0].name);
  };
  throw error(text("nothing is timed in both files: '{}' starts with {}, and '{}' with {}",
                   found.old_file, example(before), found.new_file, example(after)),
              "Give results of the same benchmarks, under the same names");
}

}  // namespace

const char* name_of(change_verdict verdict) {
  static constexpr std::array words{"slower", "faster", "unclear", "same"};
  return words[static_cast<std::size_t>(verdict)];
}

std::size_t difference::count(change_verdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(changes, verdict, &change::verdict));
}

std::size_t difference::gate_failures() const {
  return static_cast<std::size_t>(std::ranges::count_if(changes, &change::fails_gate) +
                                  std::ranges::count_if(untimed, &lone_figure::fails_gate));
}

difference find_difference(const std::string& old_file, figure_set before,
                           const std::string& new_file, figure_set after,
                           const diff_options& options) {
  if (before.kind != after.kind) {
    throw error(text("'{}' is {}, but '{}' is {}", old_file, before.kind, new_file, after.kind),
                "Give two files of one kind");
  }
  difference found{old_file, new_file, options, warnings_for(old_file, before, new_file, after),
                   {},       {},       {},      {},
                   false,    {}};
  if (uses_several_gpus(before) || uses_several_gpus(after)) {
    name_gpus(before);
    name_gpus(after);
  }
  if (before.lacks_ledger || after.lacks_ledger) {
    for (figure_set* set : {&before, &after})
      std::erase_if(set->figures, [](const figure& one) { return one.is_ledger_line; });
  }
  const judge verdicts(options, before.tool != after.tool);
  const pairing pairs = pair_figures(before.figures, after.figures);
  std::vector<bool> kept(before.figures.size());
  bool caches_differ = false;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const figure& now = after.figures[i];
    const figure* old = pairs[i];
    const auto is = time_of(now), was = old != nullptr ? time_of(*old) : std::nullopt;
    if (old != nullptr) kept[static_cast<std::size_t>(old - before.figures.data())] = true;
    if (!is) {
      const bool newly_failed = now.failed && (old == nullptr || !old->failed);
      found.untimed.push_back({now.name, {}, problem_of(now), options.fail_above && newly_failed});
    } else if (old == nullptr) {
      found.added.push_back({now.name, is, ""});
    } else if (!was) {
      found.untimed.push_back({now.name, is, "in the old file, " + problem_of(*old)});
    } else {
      found.changes.push_back(verdicts.between(*old, now, *was, *is));
      found.noise_is_assumed |= std::min(old->processes, now.processes) < 3;
      caches_differ |= cache_modes_differ(*old, now);
    }
  }
  for (std::size_t i = 0; i < kept.size(); ++i) {
    if (!kept[i]) found.removed.push_back({before.figures[i].name, time_of(before.figures[i]), ""});
  }
  if (caches_differ)
    found.warnings.emplace_back("The cache mode differs, for the rows that say so.");
  find_gaps(before, after, pairs, found);
  if (found.changes.empty() && found.gate_failures() == 0) refuse_unrelated(before, after, found);
  found.warnings.insert(found.warnings.end(), found.gaps.begin(), found.gaps.end());
  return found;
}

}  // namespace kerntime
