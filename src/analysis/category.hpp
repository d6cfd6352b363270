#pragma once

#include <array>
#include <numeric>
#include <string_view>

#include "base/time.hpp"

namespace kerntime {

// What a thread was doing. Every moment belongs to exactly one.
enum class category : std::uint8_t {
  host_code,
  cuda_startup,
  module_load,
  allocation,
  launch,
  kernel_wait,
  copy,
  other_cuda,
  recorder,
  exit,
  not_recorded,
};

struct category_names {
  category which;
  std::string_view key;  // scripts rely on these
  std::string_view words;
};

inline constexpr std::array<category_names, 11> categories{{
    {category::host_code, "host-code", "host code"},
    {category::cuda_startup, "cuda-startup", "CUDA start-up"},
    {category::module_load, "module-load", "loading kernels"},
    {category::allocation, "allocation", "allocation"},
    {category::launch, "launch", "launching"},
    {category::kernel_wait, "kernel-wait", "waiting for kernels"},
    {category::copy, "copy", "copies and memsets"},
    {category::other_cuda, "other-cuda", "other CUDA calls"},
    {category::recorder, "recorder", "recorder (estimate)"},
    {category::exit, "exit", "exit"},
    {category::not_recorded, "not-recorded", "not recorded"},
}};

class ledger {
 public:
  nanos& operator[](category which) { return lines_[static_cast<std::size_t>(which)]; }
  nanos operator[](category which) const { return lines_[static_cast<std::size_t>(which)]; }
  nanos total() const { return std::accumulate(lines_.begin(), lines_.end(), 0ns); }
  nanos recorded() const { return total() - (*this)[category::not_recorded]; }

 private:
  std::array<nanos, categories.size()> lines_{};
};

}  // namespace kerntime
