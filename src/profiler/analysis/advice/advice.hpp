#pragma once

#include "analysis/run_tables.hpp"
#include "model/user_lines.hpp"

namespace kerntime {

// A change is worth making if it gains this share of a step.
inline constexpr double least_gain = 0.05;

// What a change would save the untraced program.
struct predicted_gain {
  nanos in_all{};
  nanos per_step{};
  double share = 0;  // of a step
  bool is_bound = false;
};

struct advice {
  std::string kind;
  nanos at_stake{};
  std::string message;
  user_line place = {};
  std::optional<predicted_gain> gain = {};
  std::optional<predicted_gain> with_earlier = {};  // together with the advice before it
  std::size_t loop = 0;
};

// Where and when one of the program's own timers stops, if it reads the host's clock.
struct timer_stops {
  source_location where;
  std::vector<nanos> times;  // in order
};

// The time that the run spent on that kind of cause. It is no prediction.
nanos time_at_stake(const run_tables& tables, std::string_view kind);

// Only if starting CUDA and exiting dwarf the loops, which took `in_loops`.
std::optional<advice> advice_on_start_up(const run_tables& tables, nanos in_loops);

}  // namespace kerntime
