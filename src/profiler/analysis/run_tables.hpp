#pragma once

#include "analysis/accounts.hpp"
#include "analysis/tables.hpp"

namespace kerntime {

// Where a run's time went.
struct run_tables {
  accounts time;
  std::vector<device_summary> devices;
  std::vector<kernel_summary> kernels;
  std::vector<copy_summary> copies;
  std::vector<migration_summary> migrations;
  std::vector<call_summary> calls;
  std::vector<range_summary> ranges;
  tally all_kernels;
  tally all_copies;
};

run_tables tabulate(const run_index& run, const std::vector<host_timeline>& timelines);

}  // namespace kerntime
