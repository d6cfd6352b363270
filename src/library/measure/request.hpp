#pragma once

#include "measure/context.hpp"

// The library's core, for any front. It reads no command line, prints nothing, handles no signal
// and starts no process.
namespace kerntime {

struct measure_request {
  variant_list variants;  // the first is the baseline
  sampling options = {};
  std::optional<int> gpu = {};  // otherwise the calling thread's current one
  // Once it is not zero, `interrupted` is thrown between two samples.
  const volatile std::sig_atomic_t* stop_requested = nullptr;
  double bytes = 0, items = 0, flops = 0;  // the work of one call
  math_type math = math_type::unknown;
};

// GPU variants are left out, with a note, where there is no GPU. Whatever a variant throws passes
// through, and the current GPU is as it was afterwards. The set has one result.
result_set measure_variants(const measure_request& request);

}  // namespace kerntime
