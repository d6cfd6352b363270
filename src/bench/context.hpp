#pragma once

#include <csignal>
#include <deque>

#include "bench/definitions.hpp"
#include "device/device.hpp"

namespace kerntime {

struct sampling {
  double precision = 0.01;
  duration time_limit = std::chrono::milliseconds(500);  // for each variant
  cache cache_mode = cache::cold;
  bool once = false;
};

// Thrown between samples, after Ctrl-C.
struct interrupted {};

// What measuring needs from its surroundings. Tests script the device and the clocks.
struct bench_context {
  sampling options;
  device* gpu = nullptr;
  std::string why_no_gpu;
  std::function<duration()> now;
  std::function<duration()> cpu_time;
  const volatile std::sig_atomic_t* stop_requested = nullptr;
};

// With the real clocks.
bench_context make_context(const sampling& options, device* gpu);

struct bench::state {
  const bench_context& context;
  result described;  // what every result of this call has in common
  std::function<void(const result&)> add;
  std::deque<result> returned;
};

// These fill in the measurements of a result that already says what it is.
void compare_variants(const bench_context& context, const std::vector<variant>& variants,
                      result& into);
void time_parts(const bench_context& context, const std::vector<variant>& stages, result& into);

}  // namespace kerntime
