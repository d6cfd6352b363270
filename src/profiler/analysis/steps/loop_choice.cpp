#include "analysis/steps/loop_choice.hpp"

#include <set>

#include "base/strings.hpp"

namespace kerntime {
namespace {

using mark_type = step_mark::type;

constexpr u64 fewest_steps = 4;
constexpr std::size_t most_loops = 3;
constexpr double least_regular_share = 0.25;  // of the calls, in gaps of the usual length
constexpr double least_share_of_gpu_work = 0.05, least_share_of_main_loop = 0.1;
constexpr double weight_without_kernels = 0.1;  // as in uploading a model's weights
constexpr double slower_in_warm_up = 1.5;

// A mark that comes regularly.
struct rhythm {
  u32 thread;
  const repeats* seen;
  nanos weight;  // the time that its usual steps take
  nanos step;
};

// Marks that come equally often, and so belong to one loop of a nest.
using level = std::span<const rhythm>;

double share_of(u64 part, u64 whole) {
  return static_cast<double>(part) / static_cast<double>(std::max<u64>(whole, 1));
}

u64 calls_in_common(const repeats& one, const repeats& other) {
  const u64 first = std::max(one.first.calls, other.first.calls);
  return std::max(std::min(one.last.calls, other.last.calls), first) - first;
}

class loop_chooser {
 public:
  loop_chooser(const run_index& run, const user_lines& lines,
               const std::vector<thread_repeats>& threads)
      : run_(run), lines_(lines), threads_(threads) {
    std::vector<interval> all;
    for (const thread_repeats& one : threads)
      std::ranges::copy(one.compiling, std::back_inserter(all));
    const interval_set compiling(std::move(all));
    const auto compiles_at = [&](nanos moment) { return compiling.covers({moment, moment}); };
    for (u32 t = 0; t < threads.size(); ++t) {
      if (run.threads[t].is_helper) continue;
      // A compiler's passes and trials are no loop of the program's.
      for (const repeats& seen : threads[t].marks) {
        if (!compiles_at(seen.first.time) || !compiles_at(seen.last.time)) consider(t, seen);
      }
    }
    std::ranges::stable_sort(rhythms_, {}, [](const rhythm& c) { return c.seen->count; });
  }

  std::vector<loop> choose() {
    std::vector<loop> loops;
    nanos least_weight{};
    while (!rhythms_.empty() && loops.size() < most_loops) {
      const rhythm heaviest = *std::ranges::max_element(rhythms_, {}, &rhythm::weight);
      if (heaviest.weight < least_weight) break;
      const loop found = loop_around(heaviest);
      if (ratio(heaviest.weight, threads_[heaviest.thread].progress.gpu_work) <
          least_share_of_gpu_work)
        break;
      if (loops.empty()) least_weight = scaled(heaviest.weight, least_share_of_main_loop);
      loops.push_back(found);
      const interval taken =
          found.starts.hull({heaviest.seen->first.time, heaviest.seen->last.time});
      std::erase_if(rhythms_, [&](const rhythm& c) {
        return c.seen->first.time <= taken.end && taken.start <= c.seen->last.time;
      });
    }
    return loops;
  }

 private:
  void consider(u32 thread, const repeats& seen) {
    if (seen.count < fewest_steps) return;
    if (seen.mark.what == mark_type::first_of_run) has_runs_.insert({thread, seen.mark.site});
    const repeats::octave usual = seen.usual();
    if (seen.last.gpu_work == seen.first.gpu_work ||
        share_of(usual.calls, seen.calls()) < least_regular_share)
      return;
    const bool has_kernels = 2 * (seen.last.kernels - seen.first.kernels) >= seen.count;
    rhythms_.push_back({thread, &seen,
                        scaled(usual.usual_time(), static_cast<double>(usual.gaps) *
                                                       (has_kernels ? 1 : weight_without_kernels)),
                        usual.usual_time()});
  }

  loop loop_around(const rhythm& heaviest) const {
    std::vector<rhythm> nest;
    std::ranges::copy_if(rhythms_, std::back_inserter(nest), [&](const rhythm& c) {
      return c.thread == heaviest.thread && 2 * calls_in_common(*c.seen, *heaviest.seen) >=
                                                std::max(c.seen->calls(), heaviest.seen->calls());
    });
    std::vector<level> levels;  // the outermost first
    for (auto first = nest.begin(); first != nest.end();) {
      const u64 most = first->seen->count + 1 + first->seen->count / 4;
      const auto last =
          std::find_if(first, nest.end(), [&](auto& c) { return c.seen->count > most; });
      levels.emplace_back(std::exchange(first, last), last);
    }
    for (std::size_t i = 0; i < levels.size(); ++i) {
      if (const rhythm* marked = step_range(levels[i])) return loop_of(levels[i], *marked);
    }
    std::size_t at = 0;
    while (at + 1 < levels.size() && !is_the_step(levels[at], std::span(levels).subspan(at + 1)))
      ++at;
    return loop_of(levels[at], first_of(levels[at]));
  }

  const rhythm* step_range(level marks) const {
    for (const rhythm& one : marks) {
      const std::string name = lower_case(run_.string(one.seen->range));
      if (one.seen->mark.what == mark_type::range && contains_any(name, {"step", "iter", "frame"}))
        return &one;
    }
    return nullptr;
  }

  // Which kernel a library picks may change with the sizes, so that alone makes no outer loop.
  bool shows_structure(const rhythm& one) const {
    return one.seen->mark.what != mark_type::call_with_work ||
           !has_runs_.contains({one.thread, one.seen->mark.site});
  }

  // As in "if (step % 100 == 0)", which is no outer loop.
  bool is_occasional(path_id rare, path_id frequent) const {
    const path_id shared = lines_.common(rare, frequent);
    const user_line &own = lines_.at(lines_.below(shared, rare)),
                    &other = lines_.at(lines_.below(shared, frequent));
    if (own.code.empty() || other.code.empty()) return false;
    return indent_of(own.code) > indent_of(other.code) ||
           (trimmed(own.code).starts_with("if") && contains(own.code, "%"));
  }

  // An outer loop is the step, unless it is one of epochs or of occasional work.
  bool is_the_step(level outer, std::span<const level> inner_levels) const {
    constexpr double own_share_of_a_step = 0.03, own_share_with_many_steps = 0.005;
    constexpr nanos shortest_inner_step = 100us;
    constexpr u64 many_steps = 10;
    const rhythm& inner =
        first_of(*std::ranges::max_element(inner_levels, {}, [&](level l) { return calls_of(l); }));
    const repeats& own = *first_of(outer).seen;
    const bool is_loop = std::ranges::any_of(outer, [&](const rhythm& one) {
      const repeats& seen = *one.seen;
      if (!shows_structure(one) || contains(lower_case(run_.string(seen.range)), "epoch"))
        return false;
      const bool is_inner_line = std::ranges::any_of(inner_levels, [&](level l) {
        return std::ranges::count(l, seen.mark.site, [](auto& c) { return c.seen->mark.site; }) > 0;
      });
      if (is_inner_line && seen.mark.what == mark_type::first_of_run) return false;
      const bool is_quoted = !lines_.at(seen.path).code.empty() && seen.path != inner.seen->path;
      return is_quoted ? !is_occasional(seen.path, inner.seen->path)
                       : 2 * (seen.even_gaps + 1) >= seen.count;
    });
    const double own_share = share_of(calls_of(outer), own.calls());
    const double trips = share_of(inner.seen->count, own.count);
    return is_loop && (own_share >= own_share_of_a_step ||
                       (own.count >= many_steps && inner.step < shortest_inner_step) ||
                       (own_share >= own_share_with_many_steps &&
                        static_cast<double>(own.count) >= 2 * trips));
  }

  static u64 calls_of(level marks) {
    u64 calls = 0;
    for (const rhythm& one : marks)
      calls += one.seen->mark.what == mark_type::call_with_work ? one.seen->count : 0;
    return calls;
  }

  // The earliest mark of the commonest count. The first step often makes other calls than the rest.
  static const rhythm& first_of(level marks) {
    std::map<u64, u64> votes;
    for (const rhythm& one : marks) ++votes[one.seen->count];
    return *std::ranges::max_element(marks, {}, [&](const rhythm& one) {
      return std::tuple(votes[one.seen->count], one.seen->count, -one.seen->first.time);
    });
  }

  loop loop_of(level marks, const rhythm& start) const {
    const repeats& seen = *start.seen;
    loop found{start.thread, {}, seen.mark, seen.count, 0, {seen.first.time, seen.last.time}};
    found.range = seen.range;
    found.backlog_ends = seen.backlog_ends;
    const u64 early = std::min<u64>(seen.early.size(), (seen.count - 1) / 3);
    for (u64 i = 0; i < early; ++i) {
      if (seen.early[i] > scaled(start.step, slower_in_warm_up)) found.warm_up = i + 1;
    }
    std::optional<path_id> outer;
    for (const rhythm& one : marks) {
      if (one.seen->path != 0)
        outer = lines_.common(outer.value_or(one.seen->path), lines_.caller(one.seen->path));
    }
    for (const rhythm& one : marks) {
      if (one.seen->path == 0 || !outer) continue;
      const path_id own = lines_.below(*outer, one.seen->path);
      const u32 line = lines_.at(own).where.line;
      if (found.first == 0 || line < lines_.at(found.first).where.line) found.first = own;
      if (found.last == 0 || line > lines_.at(found.last).where.line) found.last = own;
    }
    return found;
  }

  const run_index& run_;
  const user_lines& lines_;
  const std::vector<thread_repeats>& threads_;
  std::vector<rhythm> rhythms_;  // the rarest first
  std::set<std::pair<u32, site_id>> has_runs_;
};

std::optional<loop> run_as_one_step(const run_index& run,
                                    const std::vector<thread_repeats>& threads) {
  std::optional<loop> whole;
  for (u32 t = 0; t < threads.size(); ++t) {
    if (threads[t].work.empty() || run.threads[t].is_helper) continue;
    if (!whole || threads[t].progress.gpu_work > threads[whole->thread].progress.gpu_work)
      whole = loop{t, {}, {}, 1, 0, threads[t].work};
  }
  return whole;
}

}  // namespace

std::vector<loop> choose_loops(const run_index& run, const user_lines& lines,
                               const std::vector<thread_repeats>& threads) {
  std::vector<loop> loops = loop_chooser(run, lines, threads).choose();
  if (loops.empty()) {
    if (const auto whole = run_as_one_step(run, threads)) loops.push_back(*whole);
  }
  for (loop& one : loops) {
    for (const u32 t : run.threads_of(run.process_of(one.thread))) {
      if (!run.threads[t].is_helper) continue;
      one.helpers.push_back(t);
      if (!one.mark) one.starts.end = std::max(one.starts.end, threads[t].work.end);
    }
  }
  return loops;
}

}  // namespace kerntime
