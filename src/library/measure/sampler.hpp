#pragma once

#include <span>

#include "measure/context.hpp"

namespace kerntime {

// One quantity to sample.
struct probe {
  std::function<std::optional<duration>()> take;  // nothing for a sample that must be discarded
  double precision = 0.01;
  duration good_enough{};  // an interval this narrow is precise, whatever the median
  // Leading probes are sampled together until all are precise, so that they meet the same noise.
  // The others drop out as they become precise.
  bool leads = false;

  estimate found;
};

// Takes samples until two runs of them agree, and gives the last run's median.
duration warm_up(const bench_context& context, probe& warming);

// Samples the probes in turn, in a changing order, until each is precise or the time is up.
void sample_all(const bench_context& context, std::span<probe* const> probes, duration time_limit);

}  // namespace kerntime
