// Not every toolkit has nvml.h, so the few functions and values used are declared here.

#include "device/gpu_monitor.hpp"

#include <dlfcn.h>

#include "base/format.hpp"

namespace kerntime {
namespace {

constexpr int success = 0;
constexpr int insufficient_size = 7;
constexpr int multiprocessor_clock = 1;

template <class... Arguments>
int nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : -1;
}

std::string throttle_cause(unsigned long long reasons) {
  if ((reasons & 0x60) != 0) return "heat";
  if ((reasons & 0x84) != 0) return "its power limit";
  return (reasons & 0x08) != 0 ? "a hardware slowdown" : "";
}

}  // namespace

gpu_monitor::gpu_monitor(const char* uuid) {
  // On this thread, and once. Beside a thread that starts CUPTI, it makes every later cuInit hang.
  static const bool started = nvml("nvmlInit_v2") == success;
  if (!started) return;
  std::string digits;
  for (int i = 0; i < 16; ++i) {
    digits += text("{}{:02x}", i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
                   static_cast<unsigned char>(uuid[i]));
  }
  const auto find = [&](const std::string& name) {
    return nvml("nvmlDeviceGetHandleByUUID", name.c_str(), &instance_) == success;
  };
  if (find("GPU" + digits)) {
    card_ = instance_;
  } else if (find("MIG" + digits)) {  // clocks are the whole card's
    nvml("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", instance_, &card_);
  }
}

gpu_condition gpu_monitor::read() {
  gpu_condition now;
  if (card_ == nullptr) return now;
  nvml("nvmlDeviceGetClockInfo", card_, multiprocessor_clock, &now.clock_mhz);
  unsigned long long reasons = 0;
  nvml("nvmlDeviceGetCurrentClocksThrottleReasons", card_, &reasons);
  now.throttled_by = throttle_cause(reasons);
  unsigned processes = 0;  // with no room for their details, only their number comes back
  if (nvml("nvmlDeviceGetComputeRunningProcesses_v3", instance_, &processes,
           static_cast<void*>(nullptr)) == insufficient_size) {
    now.other_processes = processes - 1;
  }
  return now;
}

}  // namespace kerntime
