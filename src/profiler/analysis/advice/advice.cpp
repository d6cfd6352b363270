#include "analysis/advice/advice.hpp"

#include "base/format.hpp"
#include "base/units.hpp"

namespace kerntime {

nanos time_at_stake(const run_tables& tables, std::string_view kind) {
  if (kind == "launch-bound") return tables.time.gpu.idle_during[category::launch];
  if (kind == "pageable-copies") return tables.large_pageable_copies.total;
  if (kind == "allocation-in-loop") return tables.time.host[category::allocation];
  if (kind == "copies-could-overlap") return tables.time.gpu.copying;
  if (kind == "host-work") return tables.time.gpu.idle_during[category::host_code];
  if (kind == "compiling-in-loop") return tables.time.host[category::module_load];
  if (kind == "dominant-kernel") return tables.kernels.empty() ? 0ns : tables.kernels[0].total;
  nanos most{};
  for (const auto& [call, idle] : tables.time.idle_by_blocking_call) most = std::max(most, idle);
  return most;
}

std::optional<advice> advice_on_start_up(const run_tables& tables, nanos in_loops) {
  const ledger& host = tables.time.host;
  const nanos fixed = host[category::cuda_startup] + host[category::exit];
  if (host[category::cuda_startup] == 0ns || ratio(fixed, host.recorded()) < 0.5 ||
      ratio(in_loops, fixed) > 0.05)
    return {};
  return advice{
      "startup-dominates", fixed,
      text("Starting CUDA and exiting took {} of the run, and every process pays that once. "
           "Leave it out when comparing with a CPU, and do more work in each process.",
           percent_text(ratio(fixed, host.recorded())))};
}

}  // namespace kerntime
