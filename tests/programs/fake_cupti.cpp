// Stands in for CUPTI, so that the recorder's decoding and its failure paths run without a GPU.
// FAKE_CUPTI chooses what goes wrong: taken, refuses, drops, steps or hangs.
#include <cupti.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <mutex>
#include <string_view>

namespace {

enum : CUpti_CallbackId { launch_id = 1, wait_id, copy_id };

CUpti_CallbackFunc on_callback = nullptr;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
constexpr std::size_t record_bytes = 512;
std::mutex buffer_lock;
uint8_t* buffer = nullptr;
std::size_t used = 0;
std::atomic<std::size_t> dropped{0};
std::atomic<uint64_t> clock_offset{0};

bool mode_is(std::string_view mode) {
  const char* chosen = std::getenv("FAKE_CUPTI");
  return chosen != nullptr && chosen == mode;
}

uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec) +
         clock_offset;
}

template <class Record>
void add_record(Record record, CUpti_ActivityKind kind, uint32_t correlation,
                uint64_t nanoseconds) {
  record.kind = kind;
  record.correlationId = correlation;
  record.contextId = 1;
  record.streamId = 7;
  record.start = now();
  record.end = record.start + nanoseconds;
  const std::lock_guard lock(buffer_lock);
  std::size_t size = 0;
  if (buffer == nullptr) request_buffer(&buffer, &size, &size);
  std::memcpy(buffer + used, &record, sizeof record);
  used += record_bytes;
}

template <class Body>
void call(CUpti_CallbackId id, uint32_t correlation, Body body) {
  int status = 0;
  CUpti_CallbackData data{};
  data.correlationId = correlation;
  data.contextUid = 1;
  data.functionReturnValue = &status;
  on_callback(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
  body();
  data.callbackSite = CUPTI_API_EXIT;
  on_callback(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
}

}  // namespace

// Three 5 ms kernels, each waited for, and a copy.
extern "C" void play() {
  if (on_callback == nullptr) return;
  on_callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, nullptr);
  for (uint32_t i = 0; i < 3; ++i) {
    CUpti_ActivityKernel9 kernel{};
    kernel.name = "_ZN4demo5saxpyIfEEvPT_i";
    kernel.gridX = 4, kernel.gridY = 2, kernel.gridZ = 1;
    kernel.blockX = 128, kernel.blockY = kernel.blockZ = 1;
    call(launch_id, 10 + i, [&] {
      if (i == 1 && mode_is("drops")) {
        ++dropped;
      } else {
        add_record(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, 10 + i, 5'000'000);
      }
    });
    call(wait_id, 20 + i, [] { usleep(5100); });
    if (i == 1 && mode_is("steps")) clock_offset = 3'600'000'000'000;
  }
  CUpti_ActivityMemcpy5 copy{};
  copy.copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_DTOH;
  copy.srcKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  copy.dstKind = CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
  copy.bytes = 4096;
  call(copy_id, 30, [&] { add_record(copy, CUPTI_ACTIVITY_KIND_MEMCPY, 30, 1000); });
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback,
                           void* /*data*/) {
  if (mode_is("taken")) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  if (mode_is("refuses")) return CUPTI_ERROR_NOT_INITIALIZED;
  on_callback = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  if (domain != CUPTI_CB_DOMAIN_RUNTIME_API || id > copy_id) return CUPTI_ERROR_INVALID_PARAMETER;
  const char* names[] = {"", "__cudaLaunchKernel_ptsz_v13000", "cudaDeviceSynchronize_v3020",
                         "cudaMemcpy_v3020"};
  *name = names[id];
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  request_buffer = request;
  complete_buffer = complete;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t /*flags*/) {
  while (mode_is("hangs")) pause();
  const std::lock_guard lock(buffer_lock);
  if (buffer != nullptr) complete_buffer(nullptr, 0, buffer, used, used);
  buffer = nullptr;
  used = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* records, size_t size, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? records : reinterpret_cast<uint8_t*>(*record) + record_bytes;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return next < records + size ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t* count) {
  *count = dropped.exchange(0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  *timestamp = now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t* version) {
  *version = CUPTI_API_VERSION;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult, const char** words) {
  *words = "a fake refusal";
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig*,
                                                       uint32_t) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityDisable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain,
                                CUpti_CallbackId) {
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetStreamIdEx(CUcontext, CUstream, uint8_t, uint32_t*) {
  return CUPTI_ERROR_INVALID_STREAM;
}
CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType) { return CUPTI_SUCCESS; }
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) { return CUPTI_SUCCESS; }
