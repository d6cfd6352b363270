// Stands in for CUPTI, so that the recorder's decoding and its failure paths run without a GPU.
// FAKE_CUPTI chooses what goes wrong; mode_is() is asked for each choice.
#include <cupti.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <mutex>
#include <string_view>
#include <utility>
#include <vector>

#include "fake_counters.hpp"

static_assert(sizeof(CUpti_ActivityKernel9) <= 384 && sizeof(CUpti_ActivityDevice4) <= 384);

namespace {

enum : CUpti_CallbackId { launch_id = 1, wait_id, copy_id, graph_id };

CUpti_CallbackFunc on_callback = nullptr;
CUpti_BuffersCallbackRequestFunc request_buffer = nullptr;
CUpti_BuffersCallbackCompleteFunc complete_buffer = nullptr;
constexpr std::size_t record_bytes = 384;
std::mutex buffer_lock;
uint8_t* buffer = nullptr;
std::size_t used = 0, room = 0;
std::atomic<std::size_t> dropped{0};
std::atomic<uint64_t> clock_offset{0};
std::atomic<bool> records_kernels{false}, records_peer_copies{false}, sees_runtime{false};
// Never destroyed, since the recorder asks about them as the program exits.
auto& played = *new std::vector<std::pair<uint64_t, uint64_t>>;
constexpr uint32_t pending_bit = 1U << 31;

template <class Record>
void add_record(Record record, uint32_t kind) {
  const std::lock_guard lock(buffer_lock);
  if (buffer != nullptr && used + record_bytes > room)
    complete_buffer(nullptr, 0, std::exchange(buffer, nullptr), room, std::exchange(used, 0));
  std::size_t most_records = 0;
  if (buffer == nullptr) request_buffer(&buffer, &room, &most_records);
  std::memcpy(buffer + used, &record, sizeof record);
  std::memcpy(buffer + used, &kind, sizeof kind);
  used += record_bytes;
}

template <class Record>
void add_record(Record record, uint32_t kind, uint32_t correlation, uint64_t nanoseconds) {
  record.correlationId = correlation;
  record.contextId = 1;
  record.streamId = 7;
  record.start = now();
  record.end = record.start + nanoseconds;
  if (nanoseconds == 0) record.start = record.end = 0;
  add_record(record, kind);
}

template <class Body>
void call(CUpti_CallbackId id, uint32_t correlation, Body body) {
  int status = id == wait_id && mode_is("leaks") ? 721 : 0;
  void* arguments[2] = {};
  CUpti_CallbackData data{};
  data.functionParams = arguments;
  data.correlationId = correlation;
  data.contextUid = 1;
  data.functionReturnValue = &status;
  on_callback(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
  body();
  data.callbackSite = CUPTI_API_EXIT;
  on_callback(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
}

// One kernel that ends last, and so many short ones meanwhile, no faster than a real GPU takes
// them.
void flood(uint32_t launches) {
  CUpti_ActivityKernel9 kernel{};
  kernel.name = "persistent";
  kernel.correlationId = 100;
  call(launch_id, 100, [&] { kernel.start = now(); });
  CUpti_ActivityKernel9 brief{};
  brief.name = "brief";
  for (uint32_t id = 101; id < 101 + launches; ++id) {
    call(launch_id, id, [&] {
      add_record(brief, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, id, 1000);
      for (const uint64_t until = now() + 1500; now() < until;) continue;
    });
  }
  kernel.end = now();
  add_record(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

}  // namespace

bool mode_is(std::string_view mode) {
  const char* chosen = std::getenv("FAKE_CUPTI");
  return chosen != nullptr && chosen == mode;
}

uint64_t now() {
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  const auto reading =
      static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
  static const uint64_t first = reading;
  return reading + clock_offset + (mode_is("drifts") ? (reading - first) / 200 : 0);
}

uint64_t busy_between(uint64_t start, uint64_t end) {
  const std::lock_guard lock(buffer_lock);
  uint64_t busy = 0;
  for (auto one = played.rbegin(); one != played.rend() && one->second > start; ++one)
    busy += std::min(one->second, end) - std::min({std::max(one->first, start), one->second, end});
  return busy;
}

extern "C" void play_start() {
  on_callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, nullptr);
  CUpti_ActivityDevice4 device{};
  device.name = "fake";
  device.computeCapabilityMajor = 9;
  device.numMultiprocessors = 132;
  device.maxWarpsPerMultiprocessor = 64;
  device.maxBlocksPerMultiprocessor = 32;
  device.maxRegistersPerMultiprocessor = 64 << 10;
  device.maxSharedMemoryPerMultiprocessor = 228 << 10;
  add_record(device, CUPTI_ACTIVITY_KIND_DEVICE);
}

// A launch through the runtime and the driver, which returns when its kernel has ended. Unlike the
// others, it heeds what has been turned off.
extern "C" void play_kernel(const char* name, uint64_t nanoseconds) {
  static uint32_t correlation = 1000;
  cuLaunchKernel_params parameters{};
  parameters.gridDimX = 4096, parameters.gridDimY = parameters.gridDimZ = 1;
  int status = 0;
  CUpti_CallbackData data{};
  data.functionParams = &parameters;
  data.functionReturnValue = &status;
  data.symbolName = name;
  data.context = reinterpret_cast<CUcontext>(&correlation);
  data.correlationId = ++correlation;
  data.contextUid = 1;
  if (sees_runtime) on_callback(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, launch_id, &data);
  on_callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &data);
  CUpti_ActivityKernel9 kernel{};
  kernel.name = name;
  kernel.gridX = 4096, kernel.blockX = 256;
  kernel.gridY = kernel.gridZ = kernel.blockY = kernel.blockZ = 1;
  kernel.registersPerThread = 64;
  kernel.correlationId = correlation;
  kernel.contextId = 1, kernel.streamId = 7;
  kernel.start = now() + 2000, kernel.end = kernel.start + nanoseconds;
  while (now() < kernel.end) continue;
  if (records_kernels) {
    add_record(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    const std::lock_guard lock(buffer_lock);
    played.emplace_back(uint64_t{kernel.start}, uint64_t{kernel.end});
  }
  data.callbackSite = CUPTI_API_EXIT;
  on_callback(nullptr, CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &data);
  if (sees_runtime) on_callback(nullptr, CUPTI_CB_DOMAIN_RUNTIME_API, launch_id, &data);
}

// Three 5 ms kernels, each waited for, and a copy.
extern "C" void play() {
  if (on_callback == nullptr) return;
  on_callback(nullptr, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, nullptr);
  if (const char* card = std::getenv("FAKE_GPU")) {
    CUpti_ActivityDevice4 device{};
    device.name = card;
    device.uuid.bytes[0] = card[0];
    add_record(device, CUPTI_ACTIVITY_KIND_DEVICE);
  }
  if (mode_is("drifts")) usleep(350'000);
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
  if (mode_is("drifts")) usleep(150'000);
  if (const char* count = std::getenv("FAKE_LAUNCHES"))
    flood(static_cast<uint32_t>(std::strtoul(count, nullptr, 10)));
  if (mode_is("loses_a_graph")) call(graph_id, 40, [] {});
  if (const char* gpus = std::getenv("FAKE_GRAPH_ON_GPUS")) {
    for (int gpu = 0; gpu < gpus[0] - '0'; ++gpu) {
      CUpti_ActivityStream stream{};
      stream.contextId = stream.streamId = static_cast<uint32_t>(gpu) + 1;
      add_record(stream, CUPTI_ACTIVITY_KIND_STREAM);
    }
    call(graph_id, 40, [&] {
      if (records_peer_copies != mode_is("is_13_2")) std::abort();
      add_record(copy, CUPTI_ACTIVITY_KIND_MEMCPY, 40, 1000);
    });
  }
  if (mode_is("never_ends")) {
    CUpti_ActivityKernel9 kernel{};
    kernel.name = "stuck";
    call(launch_id, 50,
         [&] { add_record(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL | pending_bit, 50, 0); });
    call(wait_id, 51, [] { usleep(800'000), raise(SIGKILL); });
  }
}

// One step of a loop: a short kernel, and a wait for it.
extern "C" void play_step() {
  static uint32_t correlation = 1000;
  CUpti_ActivityKernel9 kernel{};
  kernel.name = "step";
  ++correlation;
  call(launch_id, correlation,
       [&] { add_record(kernel, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, correlation, 50'000); });
  call(wait_id, ++correlation, [] { usleep(50); });
}

#ifdef IS_NEWER
extern "C" int cuptiAddedLater() { return 0; }
#endif

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/,
                           [[maybe_unused]] CUpti_CallbackFunc callback, void* /*data*/) {
#ifdef IS_NEWER  // the driver accepts only the copy that was started first
  if (std::getenv("KERNTIME_CUPTI") != nullptr)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
#endif
  if (mode_is("taken") || on_callback != nullptr)
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  if (mode_is("refuses")) return CUPTI_ERROR_NOT_INITIALIZED;
  on_callback = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API && id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) {
    *name = "cuLaunchKernel";
    return CUPTI_SUCCESS;
  }
  if (domain != CUPTI_CB_DOMAIN_RUNTIME_API || id > graph_id) return CUPTI_ERROR_INVALID_PARAMETER;
  const char* names[] = {"", "__cudaLaunchKernel_ptsz_v13000", "cudaDeviceSynchronize_v3020",
                         "cudaMemcpy_v3020", "cudaGraphLaunch_v10000"};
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
  if (mode_is("never_ends")) return CUPTI_SUCCESS;
  const std::lock_guard lock(buffer_lock);
  if (buffer != nullptr) complete_buffer(nullptr, 0, buffer, used, used);
  buffer = nullptr;
  used = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* records, size_t size, CUpti_Activity** record) {
  uint8_t* next = *record == nullptr ? records : reinterpret_cast<uint8_t*>(*record) + record_bytes;
  if (next >= records + size) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  uint32_t kind = 0;
  std::memcpy(&kind, next, sizeof kind);
  if (kind == 0 || (kind & pending_bit) != 0) return CUPTI_ERROR_INVALID_KIND;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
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
  *version = mode_is("is_old") ? 19 : mode_is("is_13_2") ? 130200 : 130001;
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
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) records_kernels = false;
  if (kind == CUPTI_ACTIVITY_KIND_MEMCPY2) records_peer_copies = false;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) records_kernels = true;
  if (kind == CUPTI_ACTIVITY_KIND_MEMCPY2) records_peer_copies = true;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API && id == launch_id) sees_runtime = on != 0;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiGetStreamIdEx(CUcontext, CUstream, uint8_t, uint32_t*) {
  return CUPTI_ERROR_INVALID_STREAM;
}
CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType) { return CUPTI_SUCCESS; }
CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle) {
  on_callback = nullptr;
  return CUPTI_SUCCESS;
}
