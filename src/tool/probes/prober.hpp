#pragma once

#include "cuda/probes.hpp"

namespace kerntime {

// For the current GPU. It and its result throw if CUDA fails.
probe_runner open_prober();

}  // namespace kerntime
