#include "measure/request.hpp"

#include <algorithm>

#include "base/format.hpp"

namespace kerntime {

result_set measure_variants(const measure_request& request) {
  const sampling& how = request.options;
  if (!(how.precision > 0 && how.precision < 1))
    throw error(text("the precision {} is not a share between 0 and 1", how.precision),
                "For 1%, give 0.01");
  if (!(how.time_limit > duration{}) || !(how.sustained >= duration{}))
    throw error("the time limit is not above zero, or the sustained time is below it",
                "Give a time such as 500 ms");
  if (std::ranges::all_of(request.variants, &detail::variant_parts::is_reference))
    throw error("there is no variant to measure", "Give at least one that is not the reference");
  const bool wants_gpu = std::ranges::any_of(request.variants, &detail::variant_parts::on_gpu);
  const bool uses_gpu = wants_gpu && gpu_count() > 0;
  const auto turn = take_gpu_turn(uses_gpu);
  result_set set = begin_results(request.options);
  result& found = set.results.emplace_back();
  std::tie(found.bytes, found.items, found.flops, found.math) =
      std::tie(request.bytes, request.items, request.flops, request.math);
  if (uses_gpu) found.device = request.gpu ? *request.gpu : current_gpu();
  const std::unique_ptr<device> gpu = uses_gpu ? open_gpu(found.device) : nullptr;
  bench_context context = make_context(request.options, gpu.get());
  if (wants_gpu && !uses_gpu) context.why_no_gpu = why_no_gpu();
  context.stop_requested = request.stop_requested;
  compare_variants(context, request.variants, found);
  if (gpu) set.gpus = {gpu->facts()};
  set.complete = true;
  return set;
}

}  // namespace kerntime
