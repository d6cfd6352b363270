#pragma once

#include "cuda/probes.hpp"

namespace kerntime {

// For the current GPU. It and its functions throw if CUDA fails.
probe_runners open_prober();

}  // namespace kerntime
