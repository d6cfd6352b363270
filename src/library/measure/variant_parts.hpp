#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kerntime/cache.hpp"
#include "kerntime/detail/erased.hpp"

struct CUstream_st;

// Something to measure, as callbacks and buffers, whichever language it was written in.
namespace kerntime::detail {

struct step {
  std::function<void(CUstream_st*, std::size_t times)> run;
  bool takes_stream = false;
};

struct variant_parts {
  std::string name;
  bool on_gpu = false;
  step body, upload, download, reset;
  std::vector<buffer> outputs;
  std::vector<buffer> poisoned;
  double relative_tolerance = -1;
  double absolute_tolerance = -1;
  bool cache_chosen = false;
  cache cache_mode = cache::cold;
};

}  // namespace kerntime::detail
