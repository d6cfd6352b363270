#include "analysis/light/kernel_totals.hpp"

#include <numeric>

#include "cuda/kernel_names.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

// A kernel's time moves with the card's clock and with what runs beside it, which differ between a
// window and the rest. With few windows, nothing shows by how much.
constexpr double least_error = 0.02, error_with_few_windows = 0.05;
constexpr std::size_t enough_batches = 3;

auto over_batches(const auto& values) { return std::reduce(values.begin(), values.end()); }

}  // namespace

std::optional<launch_source> source_of(const run_facts& run, const thread_rows& thread,
                                       std::size_t call) {
  const call_role role = run.role(thread.calls[call]);
  const auto ops = thread.ops_of(call);
  if (!is_launch(role) || ops.empty() || !run.kind(ops[0]).finished) return {};
  if (role == call_role::graph_launch)
    return launch_source{0, 0, run.kind(thread.calls[call]).event};
  return launch_source{run.kind(ops[0]).name, size_class_of(run.kind(ops[0]).blocks()), 0};
}

void allow_for(nanos unexplained, std::vector<kernel_summary>& kernels) {
  for (kernel_summary& kernel : kernels) {
    if (kernel.estimate)
      kernel.estimate->high = std::min(kernel.estimate->high + unexplained, never);
  }
}

void total_estimator::add(const slice& rows) {
  if (!run_.recorded.run.is_light) return;
  for (const thread_rows& thread : rows.threads) {
    const u32 process = run_.process_of(thread.number);
    for (const std::size_t i : thread.calls_in(rows.span)) {
      const std::optional<launch_source> key = source_of(run_, thread, i);
      if (!key) continue;
      traced_source& source = sources_[{process, *key}];
      const std::size_t batch =
          first_from(run_.recorded.processes[process].windows, thread.calls[i].end()) % batches;
      ++source.launches[batch];
      for (const op_row& op : thread.ops_of(i)) {
        if (run_.kind(op).type != op_type::kernel || !run_.kind(op).finished) continue;
        kernel_part& part = source.kernels[run_.kind(op).name];
        ++part.count;
        part.time[batch] += op.duration;
        part.squares += as_double(op.duration) * as_double(op.duration);
      }
    }
  }
}

// Half of a 95% interval, as a share of the mean.
double total_estimator::error_of_mean(const traced_source& source, const kernel_part& part) {
  const double total = as_double(over_batches(part.time)),
               launches = static_cast<double>(over_batches(source.launches));
  const auto count = static_cast<double>(part.count);
  if (total <= 0 || part.count < 2) return 1;
  const double among_launches =
      student_95(part.count - 1) *
      std::sqrt(std::max(part.squares * count / (total * total) - 1, 0.0) / (count - 1));
  double squares = 0;
  std::size_t used = 0;
  for (std::size_t b = 0; b < batches; ++b) {
    if (source.launches[b] == 0) continue;
    squares += std::pow(
        as_double(part.time[b]) - total * static_cast<double>(source.launches[b]) / launches, 2);
    ++used;
  }
  if (used < enough_batches) return std::hypot(among_launches, error_with_few_windows);
  const double among_windows =
      student_95(used - 1) *
      std::sqrt(squares * static_cast<double>(used) / static_cast<double>(used - 1)) / total;
  return std::hypot(among_windows, least_error);
}

std::vector<untraced_kernel> total_estimator::scale_up(std::vector<kernel_summary>& kernels) const {
  std::map<source_key, double> counts;
  for (u32 p = 0; p < run_.recorded.processes.size(); ++p) {
    for (const launch_count_row& row : run_.recorded.processes[p].launch_counts)
      counts[{p, row.source}] += static_cast<double>(row.count);
  }
  struct untimed {
    double count = 0, time = 0, error = 0;
    double of_other_sizes = 0;  // which were never traced
  };
  std::map<string_id, untimed> by_name;
  for (const auto& [key, count] : counts) {
    const auto source = sources_.find(key);
    if (source == sources_.end()) {
      by_name[key.second.name].of_other_sizes += count;
      continue;
    }
    const double factor =
        std::max(count / static_cast<double>(over_batches(source->second.launches)) - 1, 0.0);
    for (const auto& [name, part] : source->second.kernels) {
      untimed& more = by_name[name];
      const double time = factor * as_double(over_batches(part.time));
      more = {more.count + factor * static_cast<double>(part.count), more.time + time,
              more.error + time * error_of_mean(source->second, part), more.of_other_sizes};
    }
  }
  const auto whole = [](double count) {
    return static_cast<u64>(std::llround(std::min(count, 1e15)));
  };
  for (kernel_summary& kernel : kernels) {
    const auto found = by_name.extract(kernel.name_id);
    if (!found || whole(found.mapped().count + found.mapped().of_other_sizes) == 0) continue;
    const untimed& more = found.mapped();
    const double guessed = more.of_other_sizes * as_double(kernel.mean());
    const nanos traced = kernel.total, error = rounded_nanos(more.error + guessed);
    const nanos total =
        rounded_nanos(std::min(as_double(traced) + more.time + guessed,
                               as_double(never) / static_cast<double>(kernels.size())));
    kernel.estimate = {kernel.count, std::max(total - error, traced), total + error};
    kernel.count += whole(more.count + more.of_other_sizes);
    kernel.total = total;
    kernel.most_added_by_tracing = scaled(kernel.most_added_by_tracing, ratio(total, traced));
    kernel.likely_added_by_tracing = scaled(kernel.likely_added_by_tracing, ratio(total, traced));
  }
  std::ranges::stable_sort(kernels, std::greater{}, &kernel_summary::total);
  std::vector<untraced_kernel> missed;
  missed.reserve(by_name.size());
  for (const auto& [name, more] : by_name)
    missed.push_back(
        {name != 0 ? readable_name(run_.string(name)) : "(a graph)", whole(more.of_other_sizes)});
  std::ranges::stable_sort(missed, std::greater{}, &untraced_kernel::count);
  return missed;
}

}  // namespace kerntime
