#pragma once

#include "analysis/accounts.hpp"
#include "analysis/kernel_table.hpp"

namespace kerntime {

// Where a run's time went.
struct run_tables : work_tables {
  accounts time;
  std::vector<kernel_summary> kernels;
  tally all_kernels;
  tally all_copies;
};

class tabulator {
 public:
  tabulator(const run_index& run, bool each_thread)
      : books_(run, each_thread), kernels_(run), work_(run) {}

  // Give it every slice.
  void add(const slice_index& part);
  run_tables finish() &&;

 private:
  bookkeeper books_;
  kernel_table kernels_;
  work_counter work_;
};

}  // namespace kerntime
