#pragma once

#include "analysis/accounts.hpp"
#include "analysis/light/kernel_totals.hpp"

namespace kerntime {

// Where a run's time went.
struct run_tables : work_tables {
  accounts time;
  std::vector<kernel_summary> kernels;
  tally all_kernels;
  tally all_copies;
  std::vector<untraced_kernel> untraced_kernels = {};
};

class tabulator {
 public:
  tabulator(const run_index& run, bool each_thread)
      : books_(run, each_thread), kernels_(run), work_(run), totals_(run) {}

  // For each_slice().
  std::vector<slice_visitor> visitors();
  run_tables finish() &&;

 private:
  bookkeeper books_;
  kernel_table kernels_;
  work_counter work_;
  total_estimator totals_;
};

}  // namespace kerntime
