#pragma once

#include "base/elf_image.hpp"

// What the rest of the recorder asks of GPU tracing. These are defined by whichever of cupti/ and
// without_cupti.cpp is built.
namespace kerntime::recorder {

// Hands over the last GPU records. It waits a bounded time and is safe in a signal handler.
void finish_gpu_tracing();

// For stretch.cpp. The second gives false if CUPTI did not answer.
void begin_gpu_stretch(bool cuda_is_running);
bool end_gpu_stretch(bool& cupti_stays);

// Watches for the program's own use of this new module. False if it is no CUPTI.
bool hook_cupti(const elf_image& library);

}  // namespace kerntime::recorder
