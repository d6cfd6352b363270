#include "model/run_index.hpp"

#include "model/ordering.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

// CUPTI makes no record of what it adds to each call. Beside untraced runs it is about 40% of a
// quick traced launch, on fast and slow hosts alike, and callbacks alone are a sixth of that.
// docs/measurements.md compares this estimate with the measured cost.
constexpr double traced_share_of_launch = 0.4;
constexpr double callback_share_of_cost = 1.0 / 6;
constexpr nanos largest_submission_cost = 3us;
constexpr nanos cost_without_launches = 1500ns;
constexpr std::size_t launches_to_sample = 100'000;

gpu_busy busy_from(interval_set kernels, interval_set copies) {
  interval_set alone = copies.without(kernels);
  return {std::move(kernels), std::move(copies), std::move(alone)};
}

// Under heavy faulting the driver drops most of its records of faults. So in a kernel that is known
// to have faulted, each run of small transfers to the GPU counts too. A prefetch's are larger.
std::vector<interval> fetches_on_demand(const std::vector<migration_row>& migrations,
                                        const interval_set& kernels) {
  constexpr u64 largest_fetch = 1 << 20;
  constexpr nanos longest_pause = 1ms;
  std::vector<interval> faulted, fetches;
  for (const migration_row& row : migrations) {
    if (row.type == migration_type::gpu_fault)
      std::ranges::copy(kernels.touching(row.when()), std::back_inserter(faulted));
  }
  const interval_set faulting(std::move(faulted));
  for (const migration_row& row : migrations) {
    if (row.type != migration_type::to_device || row.amount > largest_fetch ||
        !faulting.covers(row.when()))
      continue;
    if (!fetches.empty() && row.start - fetches.back().end < longest_pause &&
        faulting.covers({fetches.back().start, row.end()})) {
      fetches.back().end = std::max(fetches.back().end, row.end());
    } else {
      fetches.push_back(row.when());
    }
  }
  return fetches;
}

}  // namespace

run_index::run_index(const recording& source)
    : recorded(source), processes(source.processes.size()), orders_(processes.size()) {
  std::vector<call_role> by_name(recorded.strings.size(), call_role::trivial);
  for (const call_kind& call : recorded.call_kinds) {
    if (by_name[call.name] == call_role::trivial) by_name[call.name] = role_of(string(call.name));
    roles_.push_back(by_name[call.name]);
  }
  for (u32 t = 0; t < recorded.threads.size(); ++t)
    processes[recorded.threads[t].info.process].threads.push_back(t);
  for (std::size_t p = 0; p < processes.size(); ++p) {
    index_process(p);
    find_gaps(p);
    estimate_tracing_cost(processes[p]);
  }
  combine_busy_times();
}

const gpu_order& run_index::order_of(const process_index& process) const {
  auto& order = orders_[static_cast<std::size_t>(&process - processes.data())];
  if (!order) order = std::make_shared<gpu_order>(*this, process);
  return *order;
}

void run_index::index_process(std::size_t number) {
  process_index& process = processes[number];
  std::vector<interval> kernels, copies, faults, windows, captures;
  std::size_t op_count = 0;
  for (const u32 t : process.threads) op_count += recorded.threads[t].ops.size();
  kernels.reserve(op_count);
  for (const u32 t : process.threads) {
    const thread_record& thread = recorded.threads[t];
    for (const op_row& op : thread.ops)
      (kind(op).type == op_type::kernel ? kernels : copies).push_back(op.when());
    for (const call_row& call : thread.calls) {
      if (role(call) == call_role::begin_capture && kind(call).status == 0)
        captures.push_back({call.start, never});
      if (role(call) != call_role::end_capture) continue;
      const auto open = std::find_if(captures.rbegin(), captures.rend(), [&](interval c) {
        return c.end == never && c.start < call.start;
      });
      if (open != captures.rend()) open->end = call.end();
    }
  }
  for (const migration_row& migration : recorded.processes[number].migrations) {
    const bool moves_bytes = migration.type <= migration_type::peer;
    if (moves_bytes) copies.push_back(migration.when());
    if (migration.type == migration_type::gpu_fault) faults.push_back(migration.when());
  }
  // The host's faults have no recorded length. One lasts at least until the pages it asked for
  // come.
  nanos host_fault = never;
  for (const migration_row& migration : recorded.processes[number].migrations) {
    if (migration.type == migration_type::cpu_fault) host_fault = migration.start;
    if (migration.type == migration_type::to_host && migration.start - host_fault < 1ms)
      faults.push_back({host_fault, migration.end()});
  }
  for (const window_row& window : recorded.processes[number].windows)
    windows.push_back(window.when());
  process.busy = busy_from(interval_set(std::move(kernels)), interval_set(std::move(copies)));
  std::ranges::copy(fetches_on_demand(recorded.processes[number].migrations, process.busy.kernels),
                    std::back_inserter(faults));
  process.page_faults = interval_set(std::move(faults));
  process.recorded = interval_set(std::move(windows));
  process.captures = interval_set(std::move(captures));
}

void run_index::find_gaps(std::size_t number) {
  process_index& process = processes[number];
  const process_row& info = recorded.processes[number].info;
  // A copy of nothing has no GPU record either, so copies count only where some loss is known.
  const bool lossy =
      !info.gpu_flushed || info.gpu_records_dropped > 0 || stopped_spooling(info.cut);
  process.launched_on_gpu = find_gpu_launches(*this, process);
  std::vector<interval> unknown = process.launched_on_gpu.stretches;
  for (const u32 t : process.threads) {
    const thread_record& thread = recorded.threads[t];
    nanos since = never;
    for (std::size_t i = 0; i < thread.calls.size(); ++i) {
      const call_row& call = thread.calls[i];
      if (kind(call).status != 0) continue;
      if (since != never && role(call) == call_role::device_wait)
        unknown.push_back({std::exchange(since, never), call.end()});
      if (!is_submission(role(call))) continue;
      const auto ops = thread.ops_of(i);
      const auto unfinished = static_cast<u64>(
          std::ranges::count_if(ops, [&](auto& op) { return !kind(op).finished; }));
      const bool may_be_all_loop = role(call) == call_role::graph_launch &&
                                   call.start < process.launched_on_gpu.last_in_a_loop;
      const bool missing = ops.empty() && (lossy || is_launch(role(call))) && !may_be_all_loop &&
                           process.captures.touching(call.when()).empty();
      process.unfinished_ops += unfinished;
      process.missing_ops += missing ? 1 : 0;
      if (missing || unfinished > 0) since = std::min(since, call.start);
    }
    unknown.push_back({since, info.end});
  }
  if (info.clock_steps > 0) unknown.push_back(info.life());
  process.gpu_unknown = interval_set(std::move(unknown));
}

void run_index::estimate_tracing_cost(process_index& process) const {
  std::vector<nanos> launches;
  for (const u32 t : process.threads) {
    const auto& calls = recorded.threads[t].calls;
    const std::size_t stride = calls.size() / launches_to_sample | 1;
    for (std::size_t i = 0; i < calls.size(); i += stride) {
      if (role(calls[i]) == call_role::launch) launches.push_back(calls[i].duration);
    }
  }
  // The lower quartile leaves out first launches and those that blocked.
  process.submission_cost = launches.empty()
                                ? cost_without_launches
                                : std::min(scaled(quantile(launches, 0.25), traced_share_of_launch),
                                           largest_submission_cost);
  process.call_cost = scaled(process.submission_cost, callback_share_of_cost);
}

void run_index::combine_busy_times() {
  std::vector<const process_index*> working;
  for (const process_index& process : processes) {
    if (!process.busy.kernels.parts().empty() || !process.busy.copies.parts().empty())
      working.push_back(&process);
  }
  if (working.size() == 1) {
    only_busy_process_ = working[0];
    return;
  }
  std::vector<interval> kernels, copies;
  for (const process_index* process : working) {
    std::ranges::copy(process->busy.kernels.parts(), std::back_inserter(kernels));
    std::ranges::copy(process->busy.copies.parts(), std::back_inserter(copies));
  }
  all_busy_ = busy_from(interval_set(std::move(kernels)), interval_set(std::move(copies)));
}

}  // namespace kerntime
