#include "analysis/run_tables.hpp"

namespace kerntime {
namespace {

tally sum_of(const auto& rows) {
  tally sum;
  for (const tally& row : rows) sum.add(row.total, row.count);
  return sum;
}

}  // namespace

run_tables tabulate(const run_index& run, const std::vector<host_timeline>& timelines) {
  run_tables result;
  result.time = account_for_time(run, timelines);
  result.devices = summarise_devices(run);
  result.kernels = summarise_kernels(run, timelines);
  result.copies = summarise_copies(run);
  result.migrations = summarise_migrations(run);
  result.calls = summarise_calls(run);
  result.ranges = summarise_ranges(run);
  result.all_kernels = sum_of(result.kernels);
  result.all_copies = sum_of(result.copies);
  return result;
}

}  // namespace kerntime
