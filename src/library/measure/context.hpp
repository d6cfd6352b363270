#pragma once

#include <csignal>
#include <deque>

#include "device/device.hpp"
#include "measure/variant_parts.hpp"

namespace kerntime {

struct sampling {
  double precision = 0.01;
  duration time_limit = std::chrono::milliseconds(500);  // for each variant
  cache cache_mode = cache::cold;
  bool once = false;
  bool strict = false;
  bool keep_losers = false;
  duration sustained{};
  bool time_only = false;  // with no trace, and no figures from the host
  bool counters = false;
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
  // How far `now` is from the same clock as the system itself gives it.
  std::function<duration()> clock_drift = [] { return duration{}; };

  void stop_if_asked() const {
    if (stop_requested != nullptr && *stop_requested != 0) throw interrupted{};
  }
};

// With the real clocks.
bench_context make_context(const sampling& options, device* gpu);

// An incomplete set that says where and how it is measured.
result_set begin_results(const sampling& options);

using variant_list = std::vector<detail::variant_parts>;

// These fill in the measurements of a result that already says what it is.
void compare_variants(const bench_context& context, const variant_list& variants, result& into);
void time_parts(const bench_context& context, const variant_list& stages, result& into);

}  // namespace kerntime
