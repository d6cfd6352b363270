#include "measure/request.hpp"

#include <algorithm>

namespace kerntime {

result measure_variants(const measure_request& request) {
  const bool wants_gpu = std::ranges::any_of(request.variants, &detail::variant_parts::on_gpu);
  const bool uses_gpu = wants_gpu && gpu_count() > 0;
  const auto turn = take_gpu_turn(uses_gpu);
  result found;
  if (uses_gpu) found.device = request.gpu ? *request.gpu : current_gpu();
  const std::unique_ptr<device> gpu = uses_gpu ? open_gpu(found.device) : nullptr;
  bench_context context = make_context(request.options, gpu.get());
  if (wants_gpu && !uses_gpu) context.why_no_gpu = why_no_gpu();
  context.stop_requested = request.stop_requested;
  compare_variants(context, request.variants, found);
  return found;
}

}  // namespace kerntime
