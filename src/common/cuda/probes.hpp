#pragma once

#include <array>
#include <functional>
#include <vector>

#include "base/integers.hpp"
#include "base/time.hpp"

// The small workloads that a calibration times with and without tracing.
namespace kerntime {

enum class tracing_probe : u8 {
  launch,         // the host's time for empty launches in a row
  quick_launch,   // for the lower quartile of those
  round_trip,     // a launch and a wait
  small_copy,     // a blocking copy of a few bytes to the host
  idle_wait,      // a wait with nothing to wait for
  first_launch,   // of a small kernel, with the loading of its module
  queued_kernel,  // the GPU's time for empty kernels that were all queued beforehand
  graph_launch,   // the host's time to launch a graph of empty kernels, by node
  graph_node,     // the GPU's time for that graph
  block,          // the GPU's time for a kernel of many short blocks that memory limits, by block
  quiet_launch,   // as `launch`, but between the windows of a light recording
  allocation,     // and the freeing of it
  last = allocation
};

// Each sample is the time for so many repeats of the probe.
struct probe_samples {
  u64 repeats = 1;
  std::vector<nanos> times;
};

class probe_results {
 public:
  probe_samples& operator[](tracing_probe which) { return all_[static_cast<u8>(which)]; }
  const probe_samples& operator[](tracing_probe which) const {
    return all_[static_cast<u8>(which)];
  }

 private:
  std::array<probe_samples, static_cast<u8>(tracing_probe::last) + 1> all_;
};

// A probe that cannot be had, as for lack of memory, has no samples. No graph outlives a call, so
// CUPTI can be detached between two.
struct probe_runners {
  std::function<probe_results()> all;
  // The `launch` probe alone, after launching for as long as `goes_on` says.
  std::function<probe_samples(const std::function<bool()>& goes_on)> later_launches;
};

}  // namespace kerntime
