// Built in place of cupti/ and nvtx.cpp where the CUDA toolkit's headers are missing.

#include "recorder/hook.hpp"
#include "recorder/lifecycle.hpp"
#include "recorder/session.hpp"

namespace kerntime::recorder {

void finish_gpu_tracing() {}
void abandon_gpu_tracing_in_child() {}

KERNTIME_HOOK int InitializeInjection() {
  const entry_guard guard;
  give_up_on_cuda(cuda_state::built_without_cupti, "");
  return 1;
}

}  // namespace kerntime::recorder
