#include <set>

#include "base/format.hpp"
#include "measure/variant_runner.hpp"
#include "measure/verification.hpp"

namespace kerntime {
namespace {

// Each output is read at once, since variants may share their buffers.
bool check_outputs(const bench_context& context, std::deque<variant_runner>& runners) {
  const detail::variant_parts& baseline = runners[0].variant();
  const bool checking = runners.size() > 1 && std::ranges::any_of(runners, [](auto& r) {
                          return !r.variant().outputs.empty();
                        });
  output_bytes expected;
  for (variant_runner& runner : runners) {
    const bool is_baseline = &runner == &runners[0];
    if (checking) poison_outputs(context.gpu, runner.variant(), is_baseline);
    runner.first_call();
    if (!checking) continue;
    output_bytes actual = read_outputs(context.gpu, runner.variant());
    if (is_baseline) {
      expected = std::move(actual);
    } else {
      runner.measured.mismatch = find_mismatch(baseline, expected, runner.variant(), actual);
    }
  }
  return checking;
}

}  // namespace

void compare_variants(const bench_context& context, const variant_list& variants, result& into) {
  std::deque<variant_runner> runners;
  std::set<std::string> taken_names;
  bool uses_gpu = false;
  for (const detail::variant_parts& v : variants) {
    const detail::variant_parts& parts = v;
    if (!taken_names.insert(parts.name).second)
      throw error(text("two variants are named '{}'", parts.name), "Give each its own name");
    if (parts.on_gpu && context.gpu == nullptr) {
      into.notes.push_back(
          text("{} did not run, for lack of a GPU: {}.", parts.name, context.why_no_gpu));
      continue;
    }
    uses_gpu |= parts.on_gpu;
    runners.emplace_back(context, parts);
  }
  if (!uses_gpu) into.device = -1;
  if (runners.empty()) {
    into.skipped = variants.empty() ? "it has no variants." : "it needs a GPU.";
    return;
  }

  const bool checked = check_outputs(context, runners);
  const auto is_timed = [&](const variant_runner& r) {
    return r.measured.mismatch.empty() && !context.options.once;
  };
  std::vector<probe*> probes;
  for (variant_runner& runner : runners) {
    if (!is_timed(runner)) continue;
    runner.prepare(runners.size() > 1 ? context.options.precision * 0.7
                                      : context.options.precision);
    std::ranges::copy(runner.probes(), std::back_inserter(probes));
  }
  if (context.options.once) into.notes.emplace_back("Each variant ran once, and was not timed.");
  if (!probes.empty()) sample_together(context, probes, runners.size(), uses_gpu, into);
  for (variant_runner& runner : runners)
    into.measurements.push_back(is_timed(runner) ? runner.finish() : runner.measured);
  add_speedups(into, checked);
}

}  // namespace kerntime
