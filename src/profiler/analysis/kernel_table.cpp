#include "analysis/kernel_table.hpp"

#include <map>

#include "cuda/kernel_names.hpp"

namespace kerntime {
namespace {

constexpr u32 no_kernel = ~u32{0};

void tell_overloads_apart(std::vector<kernel_summary>& rows) {
  std::map<std::string, int> uses;
  for (const kernel_summary& row : rows) ++uses[row.name];
  for (kernel_summary& row : rows) {
    if (uses[row.name] > 1) row.name = row.signature;
  }
}

auto shape_of(const op_kind& o) {
  return std::tie(o.grid_x, o.grid_y, o.grid_z, o.block_x, o.block_y, o.block_z);
}

}  // namespace

kernel_table::kernel_table(const run_index& run)
    : run_(run),
      kernel_of_kind_(run.recorded.op_kinds.size(), no_kernel),
      by_kind_(kernel_of_kind_.size()) {
  std::map<string_id, u32> by_name;
  for (std::size_t k = 0; k < kernel_of_kind_.size(); ++k) {
    const op_kind& kind = run.recorded.op_kinds[k];
    if (kind.type != op_type::kernel || !kind.finished) continue;
    const auto [entry, added] = by_name.try_emplace(kind.name, kernels_.size());
    kernel_of_kind_[k] = entry->second;
    if (added) kernels_.emplace_back().row.name_id = kind.name;
  }
}

void kernel_table::kernel::sample(const launch& one) {
  durations.add(one.op.duration);
  if (one.op.call == no_call) return;
  costs.add(one.cost);
  queue_delays.add(one.queue_delay);
}

void kernel_table::add(const slice_index& part) {
  for (const thread_rows& thread : part.rows.threads) {
    u32 costed_call = no_call;
    nanos cost{};
    for (const op_row& op : thread.submitted_in(part.rows.span)) {
      if (kernel_of_kind_[op.kind] == no_kernel) continue;
      kernel& of = kernels_[kernel_of_kind_[op.kind]];
      of.row.add(op.duration);
      const nanos most = run_.costs.most_added_to(run_.kind(op), op.duration);
      of.row.most_added_by_tracing += most;
      if (most > 0ns)
        of.row.likely_added_by_tracing += run_.costs.likely_added_to(run_.kind(op), op.duration);
      by_kind_[op.kind].add(op.duration);

      launch one{op};
      if (op.call != no_call) {
        if (std::exchange(costed_call, op.call) != op.call)  // a graph's kernels share its launch
          cost = per(part.timeline(thread.number).own_cost(op.call), thread.ops_of(op.call).size());
        one = {op, cost, std::max(op.start - thread.calls[op.call].end(), 0ns)};
      }
      if (of.row.count == 1 || op.start < of.first.op.start) std::swap(one, of.first);
      if (of.row.count > 1) of.sample(one);
    }
  }
}

std::vector<kernel_summary> kernel_table::finish() && {
  std::vector<tally> most(kernels_.size());
  for (std::size_t k = 0; k < by_kind_.size(); ++k) {
    if (by_kind_[k].count == 0) continue;
    kernel& of = kernels_[kernel_of_kind_[k]];
    const op_kind& kind = run_.recorded.op_kinds[k];
    of.row.shapes_vary |= shape_of(kind) != shape_of(run_.kind(of.first.op));
    if (tally& top = most[kernel_of_kind_[k]]; top.count == 0 || by_kind_[k].total > top.total)
      std::tie(top, of.row.shape) = std::tie(by_kind_[k], kind);
  }
  std::vector<kernel_summary> rows;
  for (kernel& of : kernels_) {
    if (of.row.count == 0) continue;
    if (of.row.count == 1) of.sample(of.first);
    kernel_summary& row = rows.emplace_back(std::move(of.row));
    row.signature = demangled(run_.string(row.name_id));
    row.name = without_signature(row.signature);
    row.first = of.first.op.duration;
    row.median = std::clamp(of.durations.quantile(0.5), row.shortest, row.longest);
    row.spread = of.durations.quantile(0.75) - of.durations.quantile(0.25);
    row.launch_cost = of.costs.quantile(0.5);
    row.queue_delay = of.queue_delays.quantile(0.5);
    const nanos typical =
        row.shapes_vary ? most[static_cast<std::size_t>(&of - kernels_.data())].mean() : row.median;
    row.limit = limit_of(run_.recorded, row.shape, typical);
  }
  tell_overloads_apart(rows);
  for (kernel_summary& row : rows) row.limit.kernel = row.name;
  std::ranges::stable_sort(rows, std::greater{}, &kernel_summary::total);
  return rows;
}

}  // namespace kerntime
