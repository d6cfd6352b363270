#pragma once

#include <functional>
#include <map>
#include <vector>

#include "base/integers.hpp"
#include "base/time.hpp"

// The small workloads that a calibration times with and without tracing.
namespace kerntime {

enum class tracing_probe : u8 {
  launch,         // the host's time for empty launches in a row
  quick_launch,   // for the lower quartile of those
  small_copy,     // a blocking copy of a few bytes to the host
  idle_wait,      // a wait with nothing to wait for
  queued_kernel,  // the GPU's time for empty kernels that were all queued beforehand
  graph_launch,   // the host's time to launch a graph of empty kernels, by node
  graph_node,     // the GPU's time for that graph
  block,          // the GPU's time for a kernel of many short blocks that memory limits, by block
  last = block
};

// Each sample is the time for so many repeats of the probe.
struct probe_samples {
  u64 repeats = 1;
  std::vector<nanos> times;
};

// A probe that cannot be had, as for lack of memory, is left out.
using probe_results = std::map<tracing_probe, probe_samples>;

// No graph outlives a call, so CUPTI can be detached between two.
using probe_runner = std::function<probe_results()>;

}  // namespace kerntime
