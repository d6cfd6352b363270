// Where each cause shows in a graph.
#include "analysis/advice/changes.hpp"

#include "model/op_facts.hpp"

namespace kerntime {
namespace {

constexpr u64 largest_small_copy = 64 << 10;
constexpr u64 fewest_repeats = 3;  // fewer are set-up, not a loop
constexpr u64 fewest_launches = 20;
constexpr double least_dominant_share = 0.5;
constexpr nanos shortest_dominant_kernel = 10us;

// Cards with such memory came with PCIe 5. The others are taken to have PCIe 4.
constexpr u64 memory_peak_with_pcie5 = 2'500'000'000'000;
constexpr double pcie5_speed = 50e9, pcie4_speed = 25e9;

bool is_large(const op_kind* copy) { return copy != nullptr && copy->bytes > largest_small_copy; }

}  // namespace

change_maker::change_maker(const run_index& run, const user_lines& lines, const loop& of,
                           const line_costs& costs, const work_graph& graph)
    : run_(run),
      lines_(lines),
      process_(run.recorded.processes[run.process_of(of.thread)]),
      graph_(graph),
      is_loop_(of.mark.has_value()) {
  find_own_work(costs);
  find_needless_waits(run.process_of(of.thread));
  find_compiling();
  if (!is_loop_) find_library_calls();
}

const op_kind* change_maker::transfer_of(const call_node& call) const {
  if (call.ops.count == 0 || !is_copy(run_.role_of_kind(call.kind))) return nullptr;
  const op_kind& kind = kind_of(graph_.ops[call.ops.first]);
  return kind.way == direction::to_device || kind.way == direction::to_host ? &kind : nullptr;
}

// Time on a line that launches kernels is a library's, and a graph would save it.
void change_maker::find_own_work(const line_costs& costs) {
  std::vector<u64> launches(costs.by_path.size());  // with those of the lines that it calls
  for (auto path = static_cast<path_id>(launches.size()); path-- > 1;) {
    launches[path] += costs.by_path[path].launches;
    launches[lines_.caller(path)] += launches[path];
  }
  const nanos dispatch = longest_dispatch(process_.info);
  for (const auto& [place, gap] : costs.gaps) {
    const bool is_helped = gap.cost.launches > 0;
    if (!gap.is_sampled()) {
      if (is_helped) own_work_[place] = {};
      continue;
    }
    const nanos mean = per(gap.cost.host, gap.count);
    std::map<path_id, nanos> by_line;  // in the function that the calls on either side share
    nanos own{};
    for (const auto& [path, weight] : gap.samples) {
      if (launches[path] > 0 && path != 0 && (is_helped || mean < 4 * dispatch)) continue;
      const path_id before = lines_.below(lines_.common(path, place.first), path);
      const path_id after = lines_.below(lines_.common(path, place.second), path);
      by_line[lines_.common(before, after) == before ? after : before] += weight;
      own += weight;
    }
    const double share = ratio(own, gap.sampled());
    own_work_[place] = {};
    if (scaled(mean, share) < dispatch / 3) continue;
    own_work_[place] = {
        share, std::ranges::max_element(by_line, {}, [](auto& one) { return one.second; })->first};
  }
}

nanos change_maker::own_work_before(u32 index) const {
  const call_node& call = graph_.calls[index];
  const nanos dispatch = longest_dispatch(process_.info);
  const auto known = own_work_.find(call.place);
  if (is_compiling_[index]) return 0ns;
  if (known != own_work_.end() && known->second.share > 0)
    return scaled(call.gap, known->second.share);
  return call.gap > (known != own_work_.end() ? 8 : 2) * dispatch ? call.gap : 0ns;
}

// Everything between two submissions counts, if a library loads code that it has made there.
void change_maker::find_compiling() {
  is_compiling_.resize(graph_.calls.size());
  bool loads = false;
  for (u32 i = 0, first = 0; i < graph_.calls.size(); ++i) {
    const call_node& call = graph_.calls[i];
    loads |= run_.role_of_kind(call.kind) == call_role::module_load &&
             loads_compiled_code(run_.recorded, kind_of(call));
    if (call.ops.count == 0) continue;
    for (; first <= i; ++first) is_compiling_[first] = loads;
    loads = false;
  }
}

// Outside a loop, the host's time in a call of cuBLAS or its like is that library's start-up.
void change_maker::find_library_calls() {
  std::set<stack_id> stacks;
  for (const call_node& call : graph_.calls) stacks.insert(kind_of(call).stack);
  for (const stack_id stack : stacks) {
    if (lines_.sites.is_inside_cuda_library(lines_.sites.site_of(stack)))
      starts_library_.insert(lines_.path_of(stack));
  }
}

// A wait is there for the data if it goes with a large copy, or if the host can reach the GPU's
// memory in other ways.
void change_maker::find_needless_waits(u32 process) {
  is_needless_.resize(graph_.calls.size());
  const bool shares_memory = std::ranges::any_of(run_.threads_of(process), [&](u32 t) {
    return run_.threads[t].uses_mpi || run_.threads[t].allocates_managed_memory;
  });
  bool awaits_data = false, has_waited = false;
  for (u32 i = 0; i < graph_.calls.size(); ++i) {
    const call_node& call = graph_.calls[i];
    if (!call.on_lead) continue;
    const op_kind* copy = transfer_of(call);
    if (call.ops.count > 0 && std::exchange(has_waited, false)) awaits_data = false;
    if (is_large(copy)) {
      awaits_data |= copy->way == direction::to_host && call.awaited.count == 0;
    } else if (copy != nullptr) {
      is_needless_[i] = call.awaited.count > 0 || copy->way == direction::to_host;
    } else if (is_wait(run_.role_of_kind(call.kind)) && call.awaited.count > 0) {
      const op_kind* finished = copy_finished_by(call);
      is_needless_[i] = finished != nullptr ? !is_large(finished) : !awaits_data && !shares_memory;
      has_waited = true;
    }
  }
}

// A library's blocking copy is a copy and then a wait, from the same line.
const op_kind* change_maker::copy_finished_by(const call_node& wait) const {
  if (wait.previous == no_node) return nullptr;
  const call_node& before = graph_.calls[wait.previous];
  const path_id path = lines_.path_of(kind_of(wait).stack);
  return path != 0 && path == lines_.path_of(kind_of(before).stack) ? transfer_of(before) : nullptr;
}

// Whether a wait might also be what orders two streams, or what guards an upload's source.
bool change_maker::waits_may_guard() const {
  std::set<u32> streams;
  return std::ranges::any_of(graph_.ops, [&](const op_node& op) {
    const call_node& call = graph_.calls[op.call];
    streams.insert(kind_of(call).stream != 0 ? kind_of(call).stream : kind_of(op).stream);
    return streams.size() > 1 ||
           (!process_.info.interpreter && is_large(transfer_of(call)) && call.awaited.count == 0);
  });
}

std::vector<std::vector<interval>> change_maker::around_waits(const code_change& made) const {
  if (made.what != cause::wait) return {};
  std::map<culprit_key, std::vector<interval>> waits;
  for (u32 i = 0; i < graph_.calls.size(); ++i) {
    const std::optional<culprit> found = culprit_at(cause::wait, i);
    if (!found || found->count == 0) continue;
    const node_range ops = graph_.calls[i].ops;
    const auto submitted = [&](u32 op) { return graph_.calls[graph_.ops[op].call].recorded.start; };
    if (ops.first > 0 && ops.first + ops.count < graph_.ops.size())
      waits[key_of(*found)].push_back({submitted(ops.first - 1), submitted(ops.first + ops.count)});
  }
  std::vector<std::vector<interval>> all;
  for (const culprit& one : made.culprits) all.push_back(std::move(waits[key_of(one)]));
  return all;
}

std::optional<culprit> change_maker::culprit_at(cause what, u32 index) const {
  const call_node& call = graph_.calls[index];
  if (!call.on_lead || (index + 1 == graph_.calls.size() && what != cause::host)) return {};
  const call_kind& kind = kind_of(call);
  const call_role role = run_.role_of_kind(call.kind);
  const op_kind* copy =
      what == cause::wait && is_wait(role) ? copy_finished_by(call) : transfer_of(call);
  culprit found{lines_.path_of(kind.stack),
                kind.name,
                0,
                kind.stack,
                call.recorded.length(),
                1,
                copy != nullptr ? copy->bytes : 0,
                copy != nullptr && copy->way == direction::to_host};
  bool applies = false;
  switch (what) {
    case cause::wait:
      applies = is_needless_[index];
      // A copy and the wait that follows it are one read-back.
      found.count = call.awaited.count > 0 ? 1 : 0;
      if (is_wait(role) && copy != nullptr && is_needless_[call.previous] &&
          graph_.calls[call.previous].awaited.count > 0)
        found.count = 0;
      break;
    case cause::allocation:
      applies = is_allocation(role);
      found.time = call.own;
      break;
    case cause::pageable:
    case cause::overlap:
      applies = is_large(copy) && (what == cause::overlap || copy->memory == host_memory::pageable);
      if (applies) found.time = graph_.ops[call.ops.first].length;
      break;
    case cause::compiling:
      applies = is_compiling_[index];
      found.time = call.gap + call.own + call.fixed;
      found.count = call.ops.count > 0 ? 1 : 0;
      if (found.path == 0) found.path = call.place.first;
      break;
    case cause::launches:
      applies = role == call_role::launch && !is_compiling_[index];
      found.time = call.own + call.gap - own_work_before(index);
      if (found.path == 0) found.path = call.place.first;
      break;
    case cause::host: {
      const auto known = own_work_.find(call.place);
      found = known != own_work_.end() && known->second.line != 0
                  ? culprit{known->second.line}
                  : culprit{call.place.first, 0, call.place.second};
      found.time = own_work_before(index);
      // A gap that is too short to blame still shows that the work is not rare.
      const nanos dispatch = longest_dispatch(process_.info);
      found.count = found.time >= dispatch / 10 || call.gap >= dispatch ? 1 : 0;
      applies = (found.time > 0ns || found.count > 0) && !starts_library_.contains(found.path) &&
                !starts_library_.contains(found.until);
      break;
    }
    case cause::kernel:
      break;
  }
  return applies ? std::optional(found) : std::nullopt;
}

change_maker::culprit_key change_maker::key_of(const culprit& one) const {
  return {lines_.line(one.path), one.path == 0 ? one.call : 0};
}

code_change change_maker::widest(cause what) const {
  code_change made{what, {}};
  std::map<culprit_key, culprit> places;
  culprit all;
  u64 releases = 0;
  for (u32 i = 0; i < graph_.calls.size(); ++i) {
    const std::optional<culprit> found = culprit_at(what, i);
    if (!found) continue;
    all.count += found->count;
    all.time += found->time;
    releases += run_.role_of_kind(graph_.calls[i].kind) == call_role::release ? 1 : 0;
    const auto [known, is_new] = places.try_emplace(key_of(*found), *found);
    if (is_new) continue;
    culprit& sum = known->second;
    sum.time += found->time;
    sum.bytes += found->bytes;
    sum.reads_back |= found->reads_back;
    sum.count += found->count;
  }
  if (!is_real(what, all, releases)) return made;
  for (const auto& [key, one] : places) {
    if (what == cause::host && one.time == 0ns) continue;
    if (one.count >= fewest_repeats || what == cause::pageable || what == cause::launches ||
        (what == cause::host && !is_loop_ && one.path != 0))
      made.culprits.push_back(one);
  }
  std::ranges::stable_sort(made.culprits, std::greater{}, &culprit::time);
  made.may_guard = what == cause::wait &&
                   std::ranges::count(made.culprits, 0U, &culprit::bytes) > 0 && waits_may_guard();
  if (what == cause::pageable || what == cause::overlap) find_pinned_speed(made);
  return made;
}

// A first use of a library looks like several of the causes, but comes only once.
bool change_maker::is_real(cause what, const culprit& all, u64 releases) const {
  constexpr u64 most_steps_between_compiles = 20;
  switch (what) {
    case cause::allocation:
      return releases >= fewest_repeats;
    case cause::compiling:
      return is_loop_ && all.count * most_steps_between_compiles >= graph_.steps.size();
    case cause::launches:
      return all.count >= fewest_launches && (is_loop_ || !process_.info.interpreter) &&
             per(all.time, all.count) < longest_dispatch(process_.info);
    case cause::overlap:
      return std::ranges::any_of(
          graph_.ops, [&](const op_node& op) { return kind_of(op).type == op_type::kernel; });
    case cause::host:
      return is_loop_ || !process_.info.interpreter;
    default:
      return true;
  }
}

void change_maker::find_pinned_speed(code_change& made) const {
  constexpr u64 shows_the_speed = 1 << 20;
  for (const op_node& op : graph_.ops) {
    const op_kind& kind = kind_of(op);
    if (kind.memory == host_memory::pinned && kind.bytes >= shows_the_speed && op.length > 0ns &&
        (kind.way == direction::to_device || kind.way == direction::to_host))
      made.pinned_speed =
          std::max(made.pinned_speed, 1e9 * static_cast<double>(kind.bytes) / as_double(op.length));
  }
  made.is_speed_assumed = made.pinned_speed == 0;
  if (!made.is_speed_assumed) return;
  const bool is_fast = std::ranges::any_of(process_.devices, [](const device_row& device) {
    return device.memory_bytes_per_second >= memory_peak_with_pcie5;
  });
  made.pinned_speed = is_fast ? pcie5_speed : pcie4_speed;
}

code_change change_maker::dominant_kernel(std::span<const kernel_summary> summaries) const {
  std::map<string_id, culprit> kernels;
  nanos all{};
  for (const op_node& op : graph_.ops) {
    all += op.length;
    if (kind_of(op).type != op_type::kernel) continue;
    const call_node& call = graph_.calls[op.call];
    const stack_id stack = kind_of(call).stack;
    const path_id path = stack != 0 ? lines_.path_of(stack) : call.place.first;
    culprit& sum = kernels.try_emplace(kind_of(op).name, culprit{path, 0, 0, stack}).first->second;
    sum.time += op.length;
    ++sum.count;
  }
  for (const auto& [name, one] : kernels) {
    if (ratio(one.time, all) <= least_dominant_share ||
        per(one.time, one.count) < shortest_dominant_kernel)
      continue;
    const auto summary = std::ranges::find(summaries, name, &kernel_summary::name_id);
    if (summary != summaries.end() && summary->limit.most_speedup)
      return {cause::kernel, {one}, name, &summary->limit};
    // That a loop's only kernel takes its time is no news.
    if (kernels.size() > 1) return {cause::kernel, {one}, name};
  }
  return {cause::kernel, {}};
}

}  // namespace kerntime
