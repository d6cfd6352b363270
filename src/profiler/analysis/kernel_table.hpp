#pragma once

#include "analysis/kernel_limits.hpp"
#include "analysis/tables.hpp"
#include "stats/sketch.hpp"

namespace kerntime {

// For a total that was scaled up from a light recording's windows: its 95% interval.
struct total_estimate {
  u64 traced_count = 0;
  nanos low{}, high{};
};

struct kernel_summary : tally {
  std::string name;
  std::string signature;
  string_id name_id = 0;
  nanos first{};
  // These leave out the first call, unless it is the only one.
  nanos median{};
  nanos spread{};  // between the quartiles
  nanos launch_cost{};
  nanos queue_delay{};
  op_kind shape;  // of the launches that took the most time
  bool shapes_vary = false;
  nanos most_added_by_tracing{}, likely_added_by_tracing{};
  std::optional<total_estimate> estimate;
  kernel_limit limit;  // of that shape
};

class kernel_table {
 public:
  explicit kernel_table(const run_index& run);

  void add(const slice_index& part);
  // With the longest total first.
  std::vector<kernel_summary> finish() &&;

 private:
  struct launch {
    op_row op;
    nanos cost{};  // these two only if its call was recorded
    nanos queue_delay{};
  };
  struct kernel {
    kernel_summary row;
    launch first;
    sketch durations, costs, queue_delays;

    void sample(const launch& one);
  };

  const run_index& run_;
  std::vector<kernel> kernels_;
  std::vector<u32> kernel_of_kind_;
  std::vector<tally> by_kind_;
};

}  // namespace kerntime
