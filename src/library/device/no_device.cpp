#include "device/device.hpp"
#include "device/events.hpp"

namespace kerntime {

int gpu_count() { return 0; }
std::string why_no_gpu() { return "this kerntime was built without the CUDA toolkit"; }
int current_gpu() { return 0; }
std::unique_ptr<device> open_gpu(int /*index*/) { return nullptr; }
bool is_profiled() { return false; }
bool finish_gpu_work() { return false; }
std::optional<int> active_gpu() { return {}; }
void vouch_for_cupti(std::string /*why_busy*/) {}  // NOLINT(performance-unnecessary-value-param)
bool keep_cupti_if(bool must_stay) { return must_stay; }

detail::event_source* detail::cuda_events() { return nullptr; }
void detail::push_range(const char* /*name*/) {}
void detail::pop_range() {}

}  // namespace kerntime
