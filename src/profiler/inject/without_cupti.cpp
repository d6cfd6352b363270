// Built in place of cupti/ and nvtx.cpp where the CUDA toolkit's headers are missing.

#include "inject/gpu_tracing.hpp"
#include "inject/session.hpp"

namespace kerntime::recorder {

void begin_gpu_stretch(bool cuda_is_running) {
  if (cuda_is_running) give_up_on_cuda(cuda_state::built_without_cupti, "");
}
bool end_gpu_stretch(bool& /*cupti_stays*/) { return true; }
void finish_gpu_tracing() {}
bool hook_cupti(const elf_image& /*library*/) { return false; }

KERNTIME_HOOK int InitializeInjection() {
  const entry_guard guard;
  give_up_on_cuda(cuda_state::built_without_cupti, "");
  return 1;
}

}  // namespace kerntime::recorder
