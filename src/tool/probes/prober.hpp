#pragma once

#include <functional>

#include "cuda/probes.hpp"

namespace kerntime {

// These run on the current GPU, and throw if CUDA fails. A probe that cannot be had, as for lack of
// memory, has no samples. Nothing that was traced outlives a call, so CUPTI can be detached
// between.
probe_results run_probes();

// The `launch` probe alone, after launching for as long as `goes_on` says.
probe_samples probe_later_launches(const std::function<bool()>& goes_on);

}  // namespace kerntime
