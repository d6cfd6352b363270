#include "model/slice_index.hpp"

#include "model/host_timeline.hpp"

namespace kerntime {
namespace {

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

interval_set page_faults_among(const std::vector<migration_row>& migrations,
                               const interval_set& kernels) {
  std::vector<interval> faults = fetches_on_demand(migrations, kernels);
  // The host's faults have no recorded length. One lasts at least until the pages it asked for
  // come.
  nanos host_fault = never;
  for (const migration_row& migration : migrations) {
    if (migration.type == migration_type::gpu_fault) faults.push_back(migration.when());
    if (migration.type == migration_type::cpu_fault) host_fault = migration.start;
    if (migration.type == migration_type::to_host && migration.start - host_fault < 1ms)
      faults.push_back({host_fault, migration.end()});
  }
  return interval_set(std::move(faults));
}

}  // namespace

slice_index::slice_index(const run_index& whole, const slice& source,
                         std::shared_future<const run_order*> order)
    : run(whole), rows(source), order_(std::move(order)), timelines_(rows.threads.size()) {
  for (std::size_t p = 0; p < run.processes.size(); ++p) index_process(p);
  combine_busy_times();
}

slice_index::~slice_index() = default;

void slice_index::index_process(std::size_t process) {
  std::vector<interval> kernels, copies;
  std::size_t op_count = 0;
  for (const u32 t : run.threads_of(process)) op_count += rows.threads[t].ops.size();
  kernels.reserve(op_count);
  for (const u32 t : run.threads_of(process)) {
    for (const op_row& op : rows.threads[t].ops)
      (run.kind(op).type == op_type::kernel ? kernels : copies).push_back(op.when());
  }
  for (const migration_row& migration : rows.migrations[process]) {
    const bool moves_bytes = migration.type <= migration_type::peer;
    if (moves_bytes) copies.push_back(migration.when());
  }
  busy_.push_back(busy_from(interval_set(std::move(kernels)), interval_set(std::move(copies))));
  page_faults_.push_back(page_faults_among(rows.migrations[process], busy_.back().kernels));
}

void slice_index::combine_busy_times() {
  std::vector<const gpu_busy*> working;
  for (const gpu_busy& process : busy_) {
    if (!process.kernels.parts().empty() || !process.copies.parts().empty())
      working.push_back(&process);
  }
  if (working.size() == 1) {
    only_busy_ = working[0];
    return;
  }
  std::vector<interval> kernels, copies;
  for (const gpu_busy* process : working) {
    std::ranges::copy(process->kernels.parts(), std::back_inserter(kernels));
    std::ranges::copy(process->copies.parts(), std::back_inserter(copies));
  }
  all_busy_ = busy_from(interval_set(std::move(kernels)), interval_set(std::move(copies)));
}

std::optional<work_ends> slice_index::awaited_by(u32 thread, const call_row& call) const {
  const u32 process = run.process_of(thread);
  if (!run.is_whole(process, call.when())) return {};
  const std::vector<awaited_work>& all = order_.get()->of(process).awaited();
  auto at =
      std::ranges::partition_point(all, [&](auto& one) { return one.call.start < call.start; });
  for (; at != all.end() && at->call.start == call.start; ++at) {
    if (at->thread == thread) return at->ends;
  }
  return {};
}

const host_timeline& slice_index::timeline(u32 thread) const {
  if (!timelines_[thread]) timelines_[thread] = std::make_unique<host_timeline>(*this, thread);
  return *timelines_[thread];
}

void each_slice(const run_index& run, std::string_view task,
                const std::vector<slice_visitor>& visitors) {
  run_order order(run, false);
  run.slices.each(task, [&](const slice& rows) {
    const std::shared_future<const run_order*> advanced =
        std::async(launch_for(rows), [&]() -> const run_order* {
          order.advance(rows);
          return &order;
        });
    std::vector<std::future<void>> visits;
    visits.reserve(visitors.size());
    for (const slice_visitor& visit : visitors)  // an index keeps hints, so each has its own
      visits.push_back(
          std::async(launch_for(rows), [&] { visit(slice_index(run, rows, advanced)); }));
    for (std::future<void>& visit : visits) visit.get();
    advanced.get();
  });
}

}  // namespace kerntime
