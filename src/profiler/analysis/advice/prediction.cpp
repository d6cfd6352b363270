#include "analysis/advice/prediction.hpp"

#include "analysis/advice/surroundings.hpp"
#include "cuda/kernel_names.hpp"
#include "model/untraced.hpp"

namespace kerntime {
namespace {

constexpr nanos least_gain_in_all = 1ms;
constexpr double drift_on_gpu = 0.02, drift_on_host = 0.07;

// All of the steady steps if a graph can hold them, and otherwise some from their middle.
interval stretch_to_replay(const step_times& steps) {
  if (steps.rows / steps.measured * steps.unbroken <= graph_budget) return steps.steady.submitted;
  const u64 wanted = graph_budget / (steps.rows / steps.measured + 1) + 1;
  const u64 first = steps.steady.number + (steps.unbroken - std::min(wanted, steps.unbroken)) / 2;
  interval when = steps.steady.submitted;
  u64 number = steps.steady.number;
  for (const step_group& group : steps.groups) {
    if (group.first.number > number && group.first.number <= first)
      std::tie(number, when.start) = std::pair(group.first.number, group.first.submitted.start);
    if (group.first.number > first && group.first.number >= number + wanted)
      return {when.start, std::min(group.first.submitted.start, when.end)};
  }
  return when;
}

// When each step of the graph was over.
std::vector<nanos> ends_of_steps(const work_graph& graph) {
  std::vector<nanos> ends;
  nanos work_ends{};
  u32 op = 0;
  for (const u32 start : graph.steps) {
    for (; op < graph.calls[start].ops.first; ++op) {
      if (graph.calls[graph.ops[op].call].on_lead)
        work_ends = std::max(work_ends, graph.ops[op].recorded.end);
    }
    ends.push_back(std::max(work_ends, graph.calls[start].recorded.start));
  }
  return ends;
}

void find_typical_step(const work_graph& graph, const std::vector<critical_part>& path,
                       nanos median, step_replay& found) {
  const std::vector<nanos> ends = ends_of_steps(graph);
  for (std::size_t i = ends.size() > 2 ? 2 : 1; i < ends.size(); ++i) {
    const interval step{ends[i - 1], ends[i]};
    if (found.typical.empty() || abs(step.length() - median) < abs(found.typical.length() - median))
      found.typical = step;
  }
  for (auto part = path.rbegin(); part != path.rend(); ++part) {
    if (!part->recorded.clipped(found.typical).empty()) found.typical_path.push_back(*part);
  }
}

std::array<double, 3> shares_of(const std::vector<critical_part>& path, nanos length) {
  std::array<double, 3> shares{};
  for (const critical_part& part : path)
    shares[static_cast<std::size_t>(part.what)] += ratio(part.length, length);
  for (double& share : shares) share = std::clamp(share, 0.0, 1.0);
  return shares;
}

nanos busy_in(const replay& played, const work_graph& graph) {
  std::vector<interval> work(graph.ops.size());
  for (u32 op = 0; op < work.size(); ++op) work[op] = played.time_of_op(op);
  return interval_set(std::move(work)).overlap({0ns, played.length()});
}

// The replayed steps may be unlike the rest. The host's part of their time is scaled by how long
// the steps took, and the GPU's part by how long it worked.
nanos mean_untraced_step(const step_times& steps, const step_replay& replayed, nanos length,
                         nanos traced_length, nanos traced_busy) {
  const double by_time = ratio(steps.mean(), traced_length);
  const double by_work = ratio(per(steps.gpu_busy, steps.measured), traced_busy);
  const double on_host =
      by_work > 0 ? replayed.critical[static_cast<std::size_t>(critical_part::type::host)] : 1;
  return std::min(scaled(length, on_host * by_time + (1 - on_host) * by_work), steps.mean());
}

// An untraced run would be another process, on a host whose speed varies.
void widen_for_drift(step_replay& replayed) {
  const double on_host =
      1 - replayed.critical[static_cast<std::size_t>(critical_part::type::kernel)];
  const nanos drift = scaled(replayed.untraced, drift_on_gpu + drift_on_host * on_host);
  const auto [low, high] =
      std::minmax({replayed.untraced_low, replayed.untraced, replayed.untraced_high});
  replayed.untraced_low = low - drift;
  replayed.untraced_high = high + drift;
}

// As JAX's host callbacks, which may or may not end a wait.
bool has_unseen_order(const run_facts& run, const work_graph& graph) {
  const auto opaque = std::ranges::count_if(graph.calls, [&](const call_node& call) {
    return run.role_of_kind(call.kind) == call_role::opaque_ordering;
  });
  return 2 * opaque >= std::ssize(graph.steps) - 1 && opaque > 0;
}

}  // namespace

std::vector<advice> predict(const run_index& run, const user_lines& lines, const line_costs& costs,
                            std::span<const kernel_summary> kernels,
                            std::span<const timer_stops> timers, loop_summary& steps) {
  const loop& found = steps.found;
  const u32 process = run.process_of(found.thread);
  const interval when = stretch_to_replay(steps);
  if (!run.is_whole(process, when)) return {};
  step_starts starts(run, lines, found);
  std::optional<work_graph> graph =
      graph_of(run, lines,
               {found.thread, found.helpers, when, found.mark.has_value(),
                [&](const slice& rows) { return starts.in(rows); }});
  if (!graph) return {};
  steps.has_unseen_order = has_unseen_order(run, *graph);
  if (steps.has_unseen_order) return {};

  step_replay& replayed = steps.replayed.emplace();
  const replay traced(*graph);
  find_typical_step(*graph, traced.critical_path(run.recorded), steps.median, replayed);
  const nanos traced_length = traced.length(), traced_busy = busy_in(traced, *graph);
  const auto untraced_step = [&](work_graph& steps_replayed, int lean) {
    const nanos quiet_length =
        steps.has_quiet_time() ? length_when_quiet(steps_replayed, run, process, lean) : 0ns;
    take_out_tracing(steps_replayed, run, process, lean);
    const replay untraced(steps_replayed);
    const nanos length = untraced.length();
    replayed.untraced_busy = ratio(busy_in(untraced, steps_replayed), length);
    replayed.critical = shares_of(untraced.critical_path(run.recorded), length);
    return steps.has_quiet_time()
               ? scaled(steps.quiet->mean, ratio(length, quiet_length))
               : mean_untraced_step(steps, replayed, length, traced_length, traced_busy);
  };
  for (const auto& [end, lean] :
       {std::pair(&replayed.untraced_low, 1), {&replayed.untraced_high, -1}}) {
    work_graph copy = *graph;
    *end = untraced_step(copy, lean);
  }
  replayed.untraced = untraced_step(*graph, 0);
  widen_for_drift(replayed);
  const nanos length = replay(*graph).length();

  const change_maker changes(run, lines, found, costs, *graph);
  steps.is_benchmarkers = found.mark && is_timed_by_library(run, lines, *graph);
  std::vector<weighed_change> chosen;
  if (!steps.is_benchmarkers) chosen = best_changes(changes, *graph);
  // Nobody can simply tune a library's kernel.
  if (const code_change tuning = changes.dominant_kernel(kernels);
      !tuning.culprits.empty() && found.mark && chosen.empty() &&
      !is_library_kernel(readable_name(run.string(tuning.kernel)))) {
    const nanos tuned = length_after(tuning, changes, *graph);
    if (ratio(length - tuned, length) >= 4 * least_gain) chosen.push_back({tuning, tuned, tuned});
  }

  std::vector<advice> all;
  bool has_bound = false;
  for (const weighed_change& one : chosen) {
    const auto gain_of = [&](nanos changed, bool is_bound) {
      const double share = std::max(ratio(length - changed, length), 0.0);
      const nanos each = scaled(replayed.untraced, share);
      return predicted_gain{scaled(each, static_cast<double>(found.count)), each, share, is_bound};
    };
    const cause what = one.made.what;
    // Pinning takes time of its own, which only a loop wins back.
    const bool is_bound = one.made.may_guard || what == cause::host || what == cause::overlap ||
                          what == cause::compiling || one.made.limit != nullptr ||
                          (what == cause::pageable && !found.mark);
    has_bound |= is_bound;
    advice_setting setting{found.mark ? graph->steps.size() - 1 : 0,
                           call_around(found, lines, costs)};
    find_reliance(changes.around_waits(one.made), timers, run, *graph, setting);
    advice given = advice_to_make(one.made, run, lines, setting);
    given.gain = gain_of(one.alone, is_bound);
    if (!all.empty()) given.with_earlier = gain_of(one.with_earlier, has_bound);
    if (all.empty() && given.gain->in_all < least_gain_in_all) break;
    all.push_back(std::move(given));
  }
  return all;
}

}  // namespace kerntime
