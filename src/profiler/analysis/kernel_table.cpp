#include <map>

#include "analysis/tables.hpp"
#include "cuda/kernel_names.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr u32 no_row = ~u32{0};

class kernel_table {
 public:
  explicit kernel_table(const run_index& run)
      : run_(run), row_of_kind_(run.recorded.op_kinds.size(), no_row) {
    std::map<string_id, u32> by_name;
    for (std::size_t k = 0; k < row_of_kind_.size(); ++k) {
      const op_kind& kind = run.recorded.op_kinds[k];
      if (kind.type != op_type::kernel || !kind.finished) continue;
      const auto [entry, added] = by_name.try_emplace(kind.name, rows.size());
      row_of_kind_[k] = entry->second;
      if (!added) continue;
      rows.emplace_back().signature = demangled(run.string(kind.name));
      rows.back().name = without_signature(rows.back().signature);
    }
    first_.resize(rows.size());
  }

  void count() {
    std::vector<nanos> time_by_kind(row_of_kind_.size(), -1ns);
    each_kernel([&](std::size_t, const op_row& op, u32 row) {
      rows[row].add(op.duration);
      rows[row].most_added_by_tracing += most_added_by_tracing(run_.kind(op), op.duration);
      time_by_kind[op.kind] = std::max(time_by_kind[op.kind], 0ns) + op.duration;
      if (first_[row] == nullptr || op.start < first_[row]->start) first_[row] = &op;
    });
    std::vector<nanos> most(rows.size(), -1ns);
    for (std::size_t k = 0; k < time_by_kind.size(); ++k) {
      if (time_by_kind[k] < 0ns) continue;
      const u32 row = row_of_kind_[k];
      const op_kind& kind = run_.recorded.op_kinds[k];
      const auto shape = [](const op_kind& o) {
        return std::tie(o.grid_x, o.grid_y, o.grid_z, o.block_x, o.block_y, o.block_z);
      };
      rows[row].shapes_vary |= shape(kind) != shape(run_.kind(*first_[row]));
      rows[row].first = first_[row]->duration;
      if (time_by_kind[k] > most[row])
        std::tie(most[row], rows[row].shape) = std::tie(time_by_kind[k], kind);
    }
  }

  // Gathers one measure of every launch but each kernel's first, and hands over each kernel's
  // samples. One measure at a time keeps the memory to a word a launch.
  void distribute(auto measure, auto summarise) {
    std::vector<std::size_t> starts{0};
    for (const kernel_summary& row : rows) starts.push_back(starts.back() + row.count);
    std::vector<std::size_t> ends = starts;
    std::vector<nanos> samples(starts.back());
    each_kernel([&](std::size_t thread, const op_row& op, u32 row) {
      if (&op == first_[row] && rows[row].count > 1) return;
      if (const std::optional<nanos> sample = measure(thread, op)) samples[ends[row]++] = *sample;
    });
    for (std::size_t row = 0; row < rows.size(); ++row) {
      summarise(rows[row], std::span(samples).subspan(starts[row], ends[row] - starts[row]));
    }
  }

  std::vector<kernel_summary> rows;

 private:
  void each_kernel(auto visit) const {
    for (std::size_t t = 0; t < run_.recorded.threads.size(); ++t) {
      for (const op_row& op : run_.recorded.threads[t].ops) {
        if (row_of_kind_[op.kind] != no_row) visit(t, op, row_of_kind_[op.kind]);
      }
    }
  }

  const run_index& run_;
  std::vector<u32> row_of_kind_;
  std::vector<const op_row*> first_;
};

void tell_overloads_apart(std::vector<kernel_summary>& rows) {
  std::map<std::string, int> uses;
  for (const kernel_summary& row : rows) ++uses[row.name];
  for (kernel_summary& row : rows) {
    if (uses[row.name] > 1) row.name = row.signature;
  }
}

}  // namespace

std::vector<kernel_summary> summarise_kernels(const run_index& run,
                                              const std::vector<host_timeline>& timelines) {
  using sample = std::optional<nanos>;
  const auto& threads = run.recorded.threads;
  kernel_table table(run);
  table.count();
  table.distribute([](std::size_t, const op_row& op) { return op.duration; },
                   [](kernel_summary& row, std::span<nanos> durations) {
                     row.median = quantile(durations, 0.5);
                     row.spread = quantile(durations, 0.75) - quantile(durations, 0.25);
                   });
  table.distribute(
      [&](std::size_t t, const op_row& op) {  // a graph's kernels share its launch
        return op.call == no_call
                   ? sample()
                   : per(timelines[t].own_cost(op.call), threads[t].ops_of(op.call).size());
      },
      [](kernel_summary& row, std::span<nanos> costs) { row.launch_cost = quantile(costs, 0.5); });
  table.distribute(
      [&](std::size_t t, const op_row& op) {
        return op.call == no_call ? sample()
                                  : std::max(op.start - threads[t].calls[op.call].end(), 0ns);
      },
      [](kernel_summary& row, std::span<nanos> delays) {
        row.queue_delay = quantile(delays, 0.5);
      });

  std::erase_if(table.rows, [](const kernel_summary& row) { return row.count == 0; });
  tell_overloads_apart(table.rows);
  std::ranges::stable_sort(table.rows, std::greater{}, &kernel_summary::total);
  return std::move(table.rows);
}

}  // namespace kerntime
