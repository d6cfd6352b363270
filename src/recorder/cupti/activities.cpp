// Chooses which activity records CUPTI makes, and supplies and takes back its buffers.

#include <cstdlib>
#include <mutex>

#include "recorder/cupti/decode.hpp"
#include "recorder/cupti/tracing.hpp"
#include "recorder/thread_log.hpp"

namespace kerntime::recorder {
namespace {

// A buffer comes back only when all its work has ended, so a crash loses less with small ones. But
// each costs the launching thread about 30 µs, so a thread that launches fast gets large ones.
constexpr std::size_t small_bytes = 32 << 10;
constexpr std::size_t large_bytes = 1 << 20;
constexpr u32 small_buffers_per_second = 16;  // more than a full launch queue needs
constexpr nanos window_lead = 200ms;

struct alignas(64) buffer_header {
  std::size_t bytes;
  bool holds_work;
};

struct request_rate {
  nanos second_began;
  u32 count;
  bool fast;
};
constinit thread_local request_rate rate{};

constinit std::array<std::atomic<buffer_header*>, 4> spare_large_buffers{};
constinit std::atomic<int> work_buffers{0};
constinit spin_lock window_lock;
constinit bool tracing_work = false;

constexpr std::array work_kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                                CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};

std::size_t next_buffer_bytes() {
  const nanos moment = now();
  if (moment - rate.second_began > 1s) rate = {moment, 0, false};
  if (++rate.count > small_buffers_per_second) rate.fast = true;
  return rate.fast ? large_bytes : small_bytes;
}

void CUPTIAPI supply_buffer(u8** buffer, std::size_t* size, std::size_t* most_records) {
  const std::size_t bytes = next_buffer_bytes();
  buffer_header* block = nullptr;
  for (auto& spare : spare_large_buffers) {
    if (block == nullptr && bytes == large_bytes) block = spare.exchange(nullptr);
  }
  if (block == nullptr) {
    block = static_cast<buffer_header*>(
        std::aligned_alloc(alignof(buffer_header), sizeof *block + bytes));
  }
  *most_records = 0;
  *size = block != nullptr ? bytes : 0;
  *buffer = block != nullptr ? reinterpret_cast<u8*>(block + 1) : nullptr;
  if (block == nullptr) return;
  // CUPTI's own thread always keeps a buffer, for its overhead records.
  *block = {bytes, this_thread.cuda_depth > 0 || header()->info.cuda != cuda_state::traced};
  if (block->holds_work) ++work_buffers;
}

void release(buffer_header* block) {
  if (block->holds_work) --work_buffers;
  for (auto& spare : spare_large_buffers) {
    if (block != nullptr && block->bytes == large_bytes) block = spare.exchange(block);
  }
  std::free(block);
}

void CUPTIAPI take_buffer(CUcontext context, u32 stream, u8* buffer, std::size_t /*size*/,
                          std::size_t used) {
  const entry_guard guard;
  std::size_t dropped = 0;
  cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  if (buffer != nullptr) {
    thread_log* log = thread_log::current();
    CUpti_Activity* record = nullptr;
    while (log != nullptr &&
           cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
      if (!write_activity(*log, *record)) ++dropped;
    }
    release(reinterpret_cast<buffer_header*>(buffer) - 1);
  }
  std::atomic_ref(header()->info.gpu_records_dropped) += dropped;
}

CUptiResult set_tracing(bool on) {
  const std::lock_guard lock(window_lock);
  if (on == std::exchange(tracing_work, on)) return CUPTI_SUCCESS;
  for (const CUpti_ActivityKind kind : work_kinds) {
    const CUptiResult result =
        on ? cupti.cuptiActivityEnable(kind) : cupti.cuptiActivityDisable(kind);
    if (result != CUPTI_SUCCESS) return result;
  }
  return CUPTI_SUCCESS;
}

bool should_trace() {
  const interval window{settings().window.start - window_lead, settings().window.end};
  return window.contains(now()) && within_profiler_range() && !is_cut();
}

}  // namespace

CUptiResult start_activities() {
  cupti.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  const CUptiResult result = cupti.cuptiActivityRegisterCallbacks(supply_buffer, take_buffer);
  if (result != CUPTI_SUCCESS) return result;
  for (const auto kind :
       {CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_STREAM, CUPTI_ACTIVITY_KIND_OVERHEAD}) {
    cupti.cuptiActivityEnable(kind);
  }
  return set_tracing(should_trace());
}

void start_migrations() {
  constexpr std::array kinds{CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
                             CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
                             CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD,
                             CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT,
                             CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT};
  std::array<CUpti_ActivityUnifiedMemoryCounterConfig, kinds.size()> counters{};
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    counters[i] = {CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES, kinds[i], 0, 1};
  }
  header()->info.migrations_traced =
      cupti.cuptiActivityConfigureUnifiedMemoryCounter(counters.data(), counters.size()) ==
          CUPTI_SUCCESS &&
      cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER) == CUPTI_SUCCESS;
}

void follow_window() { set_tracing(should_trace()); }

bool has_work_in_flight() { return work_buffers > 0; }

}  // namespace kerntime::recorder
