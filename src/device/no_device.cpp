#include "device/device.hpp"

namespace kerntime {

int gpu_count() { return 0; }
std::string why_no_gpu() { return "this kerntime was built without the CUDA toolkit"; }
int current_gpu() { return 0; }
std::unique_ptr<device> open_gpu(int /*index*/) { return nullptr; }
bool is_profiled() { return false; }

}  // namespace kerntime
