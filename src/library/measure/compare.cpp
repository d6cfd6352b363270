// A comparison: check, sample, and review. A review that changes how a variant is timed, or that
// removes one for which others were dropped, starts the sampling again.

#include <set>

#include "base/format.hpp"
#include "measure/checks/hidden_work.hpp"
#include "measure/checks/physics.hpp"
#include "measure/checks/referee.hpp"
#include "measure/race.hpp"
#include "measure/together.hpp"

namespace kerntime {
namespace {

constexpr duration wait_for_other_threads = 500us;
// A speed-up beyond this needs a check that proves something. Where a host loop lies in memory can
// alone halve its time.
constexpr double large_speedup = 1.5, large_host_speedup = 3;
constexpr double clocks_agree_within = 0.02;

class contest {
 public:
  contest(const bench_context& context, std::deque<variant_runner>& runners, result& into)
      : context_(context), runners_(runners), into_(into), referee_(context, runners, into) {}

  void run() {
    referee_.check_first_calls();
    if (context_.options.strict && !referee_.is_checking()) {
      refuse_rivals("strict checking needs an .output() on every variant.");
    }
    const std::size_t entered = timed_among(runners_).size();
    is_sweep_ = entered >= least_for_sweep && !context_.options.keep_losers;
    choose_methods(context_, timed_among(runners_), is_sweep_);
    const duration began = context_.now(), drift = context_.clock_drift();
    while (sample_and_review()) {
    }
    if (abs(context_.clock_drift() - drift) >
        clocks_agree_within * (context_.now() - began) + 50us) {
      refuse_rivals(
          "the process's clock did not keep pace with the system's, so something has "
          "replaced clock_gettime.");
    }
    if (context_.options.sustained > duration{}) measure_sustained();
    conclude();
  }

 private:
  void refuse_rivals(const char* why) {
    for (std::size_t i = 1; i < runners_.size(); ++i) runners_[i].refuse(refusal::unproven, why);
  }

  bool uses_gpu() const {
    return std::ranges::any_of(runners_, [](auto& r) { return r.variant().on_gpu; });
  }

  // True if it must be done again.
  bool sample_and_review() {
    const std::vector<variant_runner*> entered = timed_among(runners_);
    if (entered.empty()) return false;
    overheads_.clear();
    for (variant_runner* runner : entered) {
      if (runner->stands())
        runner->prepare(opening_precision(context_.options, *runner, entered.size()), overheads_,
                        is_sweep_);
    }
    condition_ = watching_the_gpu(uses_gpu() ? context_.gpu : nullptr, [&] {
      sample_together(context_, entered, overheads_, {}, [&, rounds = 0U]() mutable {
        judge_race(context_.options, timed_among(runners_), ++rounds, is_sweep_);
      });
    });
    const auto any = [&](auto holds) { return std::ranges::any_of(timed_among(runners_), holds); };
    if (!any(&variant_runner::is_stale)) review_methods();
    if (!any(&variant_runner::is_stale)) referee_.check_after_timing();
    if (!any(&variant_runner::is_stale)) review_times();
    return any(&variant_runner::is_stale) ||
           (timed_among(runners_).size() < entered.size() &&
            any([](variant_runner* r) { return r->measured.dropped; }));
  }

  static double claimed(const variant_runner& baseline, const variant_runner& rival) {
    const estimate &slow = baseline.measured.time, &fast = rival.measured.time;
    return fast.high < slow.low ? slow.median / std::max(fast.median, duration(1e-3)) : 1;
  }

  // Whether each GPU variant's method still sees all that it does.
  void review_methods() {
    const std::vector<variant_runner*> timed = timed_among(runners_);
    std::vector<variant_runner*> claimants;
    for (variant_runner* r : timed) {
      if (r == timed[0]) continue;
      if (r->timer && (context_.options.strict || claimed(*timed[0], *r) > 1.05))
        claimants.push_back(r);
    }
    const auto trace_claimants = [&] {
      std::vector<variant_runner*> with_baseline = claimants;
      with_baseline.push_back(timed[0]);
      trace_each(context_, with_baseline, wait_for_other_threads, is_sweep_);
      for (variant_runner* r : claimants) {
        if (r->stands()) check_trace(*timed[0], *r, referee_.is_checking());
        if (r->stands() && !r->is_stale()) check_other_steps(context_, *timed[0], *r);
      }
    };
    if (!claimants.empty()) context_.gpu->sharing_tracer(trace_claimants);
    for (variant_runner* r : timed) {
      const measurement& m = r->measured;
      if (r->timer && r->stands() && m.latency &&
          r->timer->seems_to_miss_work(m.time.high, m.latency.low - m.launch_cost.high))
        r->timer->time_on_host_for_escape();
    }
  }

  physics_finding physics_of(const variant_runner& runner) const {
    const bool declared = into_.bytes > 0 || into_.flops > 0;
    return runner.timer && declared ? check_physics(context_.gpu->facts(), into_, runner.measured)
                                    : physics_finding{};
  }

  void review_times() {
    const std::vector<variant_runner*> timed = timed_among(runners_);
    // If the baseline too is past the card's limit, the declaration is at fault.
    const bool is_misdeclared = !timed.empty() && physics_of(*timed[0]).is_impossible;
    for (variant_runner* r : timed) {
      if (r == timed[0]) continue;
      const bool claims_much =
          claimed(*timed[0], *r) > (r->timer ? large_speedup : large_host_speedup);
      const auto [doubt, is_grave] = referee_.doubt_about(*r);
      if (!doubt.empty() && ((is_grave && claims_much) || context_.options.strict))
        r->refuse(refusal::unproven, "its check proves nothing, since " + doubt);
      if (const physics_finding found = r->stands() ? physics_of(*r) : physics_finding{};
          found.is_impossible && !is_misdeclared)
        r->refuse(refusal::impossible, found.words);
      if (!r->timer && claimed(*timed[0], *r) > large_speedup) {
        if (context_.gpu != nullptr) check_gpu_is_left_idle(context_, *r);
        if (r->stands()) check_other_steps(context_, *timed[0], *r);
      }
      if (claims_much && !r->measured.dropped) check_for_slow_turns(context_, *r);
    }
  }

  void measure_sustained() {
    for (variant_runner* r : timed_among(runners_)) {
      if (r->measured.dropped) continue;
      for (const std::string& note :
           watching_the_gpu(r->timer ? context_.gpu : nullptr, [&] { r->measure_sustained(); }))
        r->measured.notes.push_back("Sustained: " + note);
    }
  }

  // This comes after every timed sample, so that the counters disturb none.
  void add_limits() {
    for (variant_runner& runner : runners_) {
      const std::string lack = runner.add_limit(into_);
      if (!lack.empty() && std::ranges::count(condition_, lack) == 0) condition_.push_back(lack);
    }
  }

  void conclude() {
    std::ranges::for_each(runners_, &variant_runner::add_notes);
    if (uses_gpu()) context_.gpu->sharing_tracer([&] { add_limits(); });
    for (variant_runner& runner : runners_) {
      measurement& m = runner.measured;
      std::string physics = m.time ? physics_of(runner).words : "";
      if (!physics.empty()) m.notes.push_back(physics.replace(0, 1, "T"));
      if (const std::string doubt = referee_.doubt_about(runner).words;
          runner.stands() && !doubt.empty())
        m.notes.push_back("Its check proves little, since " + doubt);
      if (!runner.variant().is_reference || !runner.stands()) into_.measurements.push_back(m);
    }
    if (!uses_gpu()) into_.device = -1;
    if (context_.options.once)
      into_.notes.emplace_back("Each variant ran once, and was not timed.");
    into_.notes.insert(into_.notes.end(), condition_.begin(), condition_.end());
    add_speedups(into_, referee_.is_checking(), context_.options.precision);
    for (speedup& s : into_.speedups) {
      const auto runner =
          std::ranges::find(runners_, s.name, [](auto& r) { return r.measured.name; });
      s.outputs_checked &= referee_.doubt_about(*runner).words.empty();
    }
    std::ranges::for_each(into_.measurements, allow_for_repeats);
  }

  const bench_context& context_;
  std::deque<variant_runner>& runners_;
  result& into_;
  referee referee_;
  overhead_probes overheads_;
  bool is_sweep_ = false;
  std::vector<std::string> condition_;
};

}  // namespace

void compare_variants(const bench_context& context, const variant_list& variants, result& into) {
  std::deque<variant_runner> runners;
  std::set<std::string> taken_names;
  bool uses_gpu = false;
  if (std::ranges::count_if(variants, &detail::variant_parts::is_reference) > 1)
    throw error("two variants are marked as the reference", "Mark only one");
  for (const detail::variant_parts& parts : variants) {
    if (!taken_names.insert(parts.name).second)
      throw error(text("two variants are named '{}'", parts.name), "Give each its own name");
    if (parts.is_reference && !parts.has_outputs())
      throw error(text("the reference '{}' has no output", parts.name), "Give it an .output()");
    if (parts.on_gpu && context.gpu == nullptr) {
      into.notes.push_back(
          text("{} did not run, for lack of a GPU: {}.", parts.name, context.why_no_gpu));
      continue;
    }
    uses_gpu |= parts.on_gpu;
    runners.emplace_back(context, parts);
  }
  if (!uses_gpu) into.device = -1;
  if (std::ranges::all_of(runners, [](auto& r) { return r.variant().is_reference; })) {
    into.skipped = runners.size() == variants.size() ? "it has no variants." : "it needs a GPU.";
    return;
  }
  if (uses_gpu) context.gpu->wait();  // so that no variant is blamed for an earlier error
  contest(context, runners, into).run();
}

}  // namespace kerntime
