#pragma once

#include "base/time.hpp"

namespace kerntime::recorder {

// When this thread last asked for the CUDA driver to be loaded; zero if it has not.
nanos driver_requested_at();

// Hands over the last GPU records. It waits a bounded time and is safe in a signal handler.
// Defined by whichever of cupti/ and without_cupti.cpp is built.
void finish_gpu_tracing();
void abandon_gpu_tracing_in_child();

void note_exit_start();

}  // namespace kerntime::recorder
