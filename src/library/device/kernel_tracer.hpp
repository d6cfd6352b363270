#pragma once

#include "base/time.hpp"
#include "device/device.hpp"

namespace kerntime {

struct cupti_library;

struct traced_op {
  std::string name;
  std::uint32_t correlation;
  interval when;
  std::uint32_t stream = 0;
  std::uint32_t gpu = 0;
  bool is_kernel = true;
  launch_shape shape = {};
};

// Runs `work` with CUPTI tracing on, and off again afterwards, or asks kerntime's recorder if that
// has CUPTI. Gives its kernels, copies and memsets in order of submission; or nothing, and the
// reason in `why_not`.
std::optional<std::vector<traced_op>> trace_ops(const std::function<void()>& work,
                                                std::string& why_not);

// Once a trace has attached CUPTI, it stays attached until `traces` returns.
void keep_tracing_during(const std::function<void()>& traces);

// After a trace: a note on what it goes on costing, or "".
std::string lasting_cost_of_tracing();

// While CUPTI is attached: its library, and the reading of its clock from which the last trace's
// times count.
const cupti_library& attached_cupti();
nanos trace_origin();

// Inside a trace: the streams on which `work` submitted, in order, as far as they are known and
// sure to outlive it.
std::vector<CUstream_st*> streams_used_by(const std::function<void()>& work);

// For runs that each consist of a gate kernel, the user's work, an empty kernel and, once any late
// work has had its time, a spin kernel.
trace summarise_runs(const std::vector<traced_op>& ops, const gpu_facts& gpu, bool gated);

}  // namespace kerntime
