// The calls that need no suite.

#include <ostream>

#include "api/definitions.hpp"
#include "base/format.hpp"
#include "measure/request.hpp"
#include "render/text_renderer.hpp"
#include "results/bench_report.hpp"

namespace kerntime {
namespace {

result_set measure_with(const std::vector<variant>& variants, const bench_options& options) {
  measure_request request{detail::parts_in(variants)};
  if (std::ranges::any_of(request.variants, &detail::variant_parts::on_gpu) && gpu_count() == 0)
    throw error(text("there is no usable GPU: {}", why_no_gpu()),
                "Use kerntime::cpu to measure host code");
  using seconds = std::chrono::duration<double>;
  request.options = {.precision = options.precision,
                     .time_limit = seconds(options.time_limit.count),
                     .cache_mode = options.cache_mode,
                     .strict = options.strict,
                     .keep_losers = options.keep_losers,
                     .sustained = seconds(options.sustained.count),
                     .counters = options.counters};
  request.bytes = static_cast<double>(options.bytes);
  request.items = static_cast<double>(options.items);
  request.flops = static_cast<double>(options.flops);
  request.math = options.math;
  return measure_variants(request);
}

// One with no value for the baseline, or for a variant that failed.
factor factor_of(const result& found, detail::words name) {
  const std::string wanted = detail::copied(name);
  if (std::ranges::count(found.measurements, wanted, &measurement::name) == 0)
    throw error(text("no variant is named '{}'", wanted), "Give the name that it was made with");
  for (const speedup& s : found.speedups) {
    if (s.name == wanted) return s.kernel_only;
    if (s.baseline == wanted) return {1, 1, 1, false};
  }
  return {};
}

}  // namespace

std::ostream& detail::operator<<(std::ostream& out, const quick_answer& answer) {
  return out << *answer;
}

quick_answer measure(const variant& what) { return measure(what, {}); }

quick_answer measure(const variant& what, const bench_options& options) {
  result found = std::move(measure_with({what}, options).results[0]);
  if (!found.measurements[0].mismatch.empty())
    throw std::runtime_error(found.measurements[0].mismatch);
  quick_answer answer;
  *answer = std::move(found.measurements[0]);
  answer->notes.insert(answer->notes.end(), found.notes.begin(), found.notes.end());
  return answer;
}

compare_answer compare(const std::vector<variant>& variants, const bench_options& options) {
  compare_answer answer;
  *answer.set_ = measure_with(variants, options);
  return answer;
}

const result& compare_answer::operator*() const { return set_->results.at(0); }
bool compare_answer::ok() const { return !has_failed(**this); }
double compare_answer::speedup(detail::words name) const { return factor_of(**this, name).value; }

bool compare_answer::is_faster(detail::words name) const {
  const factor found = factor_of(**this, name);
  return found.measurable && found.value > 1;
}

bool compare_answer::is_slower(detail::words name) const {
  const factor found = factor_of(**this, name);
  return found.measurable && found.value < 1;
}

std::ostream& operator<<(std::ostream& out, const compare_answer& answer) {
  render_text({describe_result(*answer.set_, *answer)}, false,
              [&](std::string_view bytes) { out << bytes; });
  return out;
}

}  // namespace kerntime
