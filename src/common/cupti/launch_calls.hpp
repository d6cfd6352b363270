#pragma once

#include <array>
#include <optional>

#include "cupti/library.hpp"

// The driver's calls that launch a kernel or a graph. The runtime's go through them too.
namespace kerntime {

struct launch_call {
  const void* handle;  // of the function, the kernel or the graph
  CUstream stream;
  std::array<unsigned, 3> grid;
  bool is_graph;
};

// A call's _ptsz twin has the same parameters.
inline constexpr std::array<CUpti_CallbackId, 8> launch_call_ids{
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
    CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
    CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
    CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz};

// For a callback of the driver's domain.
inline std::optional<launch_call> launch_in(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const auto of = [](const void* function, const auto& how) {
    return launch_call{function, how.hStream, {how.gridDimX, how.gridDimY, how.gridDimZ}, false};
  };
  switch (id) {
    case launch_call_ids[0]:
    case launch_call_ids[1]: {
      const auto& call = *static_cast<const cuLaunchKernel_params*>(data.functionParams);
      return of(call.f, call);
    }
    case launch_call_ids[2]:
    case launch_call_ids[3]: {
      const auto& call = *static_cast<const cuLaunchCooperativeKernel_params*>(data.functionParams);
      return of(call.f, call);
    }
    case launch_call_ids[4]:
    case launch_call_ids[5]: {
      const auto& call = *static_cast<const cuLaunchKernelEx_params*>(data.functionParams);
      return call.config != nullptr ? std::optional(of(call.f, *call.config)) : std::nullopt;
    }
    case launch_call_ids[6]:
    case launch_call_ids[7]: {
      const auto& call = *static_cast<const cuGraphLaunch_params*>(data.functionParams);
      return launch_call{call.hGraph, call.hStream, {}, true};
    }
    default:
      return {};
  }
}

// What each of its threads keeps in local memory, which CUPTI's records leave out. Asking loads the
// kernel, as its first launch would.
std::optional<unsigned> local_bytes_of(const cupti_library& loaded, const launch_call& kernel);

}  // namespace kerntime
