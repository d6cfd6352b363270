#pragma once

#include <cstddef>

#include "kerntime/cache.hpp"
#include "kerntime/math_type.hpp"

namespace kerntime {

namespace detail {

// Any std::chrono duration, taken without including <chrono>.
struct seconds {
  constexpr explicit seconds(double value) : count(value) {}
  template <class Duration, class Period = typename Duration::period>
  constexpr seconds(Duration time)  // NOLINT: implicit
      : count(static_cast<double>(time.count()) * Period::num / Period::den) {}

  double count;
};

}  // namespace detail

// For kerntime::measure and kerntime::compare. A suite takes the same from its command line.
struct bench_options {
  double precision = 0.01;
  detail::seconds time_limit{0.5};  // for each variant
  cache cache_mode = cache::cold;
  bool strict = false;
  bool keep_losers = false;
  detail::seconds sustained{0.0};  // how long to keep each variant running, for its sustained time
  // The work that one call does.
  std::size_t bytes = 0;
  std::size_t items = 0;
  std::size_t flops = 0;
  math_type math = math_type::unknown;
  bool counters = false;  // say what limits each variant, from a pass under hardware counters
};

}  // namespace kerntime
