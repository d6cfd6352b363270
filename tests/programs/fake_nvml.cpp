// Stands in for NVML on a card that MIG has divided, which is hot and has three processes.
#include <string_view>

namespace {
int card, instance;
}

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* name, void** handle) {
  if (std::string_view(name) != "MIG-00010203-0405-0607-0809-0a0b0c0d0e0f") return 6;
  *handle = &instance;
  return 0;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void* /*part*/, void** whole) {
  *whole = &card;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, unsigned long long* reasons) {
  if (device != &card) return 3;
  *reasons = 0x20;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, void* /*details*/) {
  if (device != &instance) return 4;
  *count = 3;
  return 7;
}
}
