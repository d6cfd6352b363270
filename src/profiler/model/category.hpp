#pragma once

#include <array>
#include <numeric>
#include <string>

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
  mpi,
  not_recorded,
};

struct category_names {
  category which;
  std::string_view key;  // scripts rely on these
  std::string_view words;
};

inline constexpr std::array<category_names, 12> categories{{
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
    {category::mpi, "mpi", "MPI calls"},
    {category::not_recorded, "not-recorded", "not recorded"},
}};

// By its key. An unknown one, from a later version's file, is not_recorded.
inline const category_names& line_named(std::string_view key) {
  const auto found = std::ranges::find(categories, key, &category_names::key);
  return found != categories.end() ? *found : categories.back();
}

inline std::string words_for_line(std::string_view key) {
  return std::string(line_named(key).key == key ? line_named(key).words : key);
}

class ledger {
 public:
  nanos& operator[](category which) { return lines_[static_cast<std::size_t>(which)]; }
  nanos operator[](category which) const { return lines_[static_cast<std::size_t>(which)]; }
  ledger& operator+=(const ledger& other) {
    std::ranges::transform(lines_, other.lines_, lines_.begin(), std::plus{});
    return *this;
  }
  nanos total() const { return std::accumulate(lines_.begin(), lines_.end(), 0ns); }
  nanos recorded() const { return total() - (*this)[category::not_recorded]; }

 private:
  std::array<nanos, categories.size()> lines_{};
};

// Scripts get every line, empty or not, except for the two that most runs never have.
inline bool is_listed(category which, const ledger& lines) {
  return which < category::mpi || lines[which] > 0ns;
}

}  // namespace kerntime
