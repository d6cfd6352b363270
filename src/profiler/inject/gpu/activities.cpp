// Chooses which activity records CUPTI makes, and when.

#include <mutex>
#include <new>

#include "inject/gpu/tracing.hpp"
#include "inject/session.hpp"

namespace kerntime::recorder {
namespace {

constexpr nanos window_lead = 200ms;

constexpr std::array other_kinds{CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_STREAM,
                                 CUPTI_ACTIVITY_KIND_OVERHEAD};

struct tracing_state {
  spin_lock lock;
  bool on = false;
  bool stopped = false;
  // CUPTI misses the loops of a graph that was instantiated untraced, and once it has been switched
  // off, a graph's later launches go on writing their times over those of its last traced one.
  std::atomic<bool> has_graphs{false};
  std::atomic<bool> without_peer_copies{false};
  std::atomic<bool> wanted{false};
  // The correlation ids of the latest stretch of work that was not wanted.
  std::atomic<u32> unwanted_first{0}, unwanted_last{0};
  std::atomic<bool> in_unwanted_stretch{false};
};
constinit tracing_state tracing;

CUptiResult update_tracing(bool stop = false) {
  const signals_held held;
  const std::lock_guard lock(tracing.lock);
  tracing.stopped |= stop;
  const nanos moment = now();
  const bool goes_on = !tracing.stopped && !is_cut() && moment < settings().window.end;
  tracing.wanted = goes_on && !is_quiet() && moment >= settings().window.start - window_lead &&
                   within_profiler_range();
  if (tracing.wanted) tracing.in_unwanted_stretch = false;
  const bool on = tracing.wanted || (goes_on && tracing.has_graphs);
  if (on == std::exchange(tracing.on, on)) return CUPTI_SUCCESS;
  for (const CUpti_ActivityKind kind : work_kinds) {
    if (kind == peer_copy_kind && tracing.without_peer_copies) continue;
    const CUptiResult result =
        on ? cupti.cuptiActivityEnable(kind) : cupti.cuptiActivityDisable(kind);
    if (result != CUPTI_SUCCESS) return result;
  }
  return CUPTI_SUCCESS;
}

}  // namespace

CUptiResult start_activities() {
  cupti.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  if (const CUptiResult result = supply_buffers(); result != CUPTI_SUCCESS) return result;
  new (&tracing) tracing_state{};
  start_light();
  // CUPTI's count goes on from before the stretch.
  if (std::size_t earlier = 0; settings().is_stretch)
    cupti.cuptiActivityGetNumDroppedRecords(nullptr, 0, &earlier);
  // A stretch needs the devices and streams that were there before it.
  const bool dumps = settings().is_stretch && cupti.cuptiActivityEnableAndDump != nullptr;
  for (const CUpti_ActivityKind kind : other_kinds) {
    if (!dumps || kind == CUPTI_ACTIVITY_KIND_OVERHEAD ||
        cupti.cuptiActivityEnableAndDump(kind) != CUPTI_SUCCESS)
      cupti.cuptiActivityEnable(kind);
  }
  return update_tracing();
}

void stop_activities() {
  update_tracing(true);
  for (const CUpti_ActivityKind kind : other_kinds) cupti.cuptiActivityDisable(kind);
  if (header()->info.migrations_traced)
    cupti.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  cupti.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_DEFAULT);
}

void start_migrations() {
  if (settings().is_stretch) return;  // CUPTI would take 2 s to stop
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

void follow_window() { update_tracing(); }

bool is_tracing_work() { return this_process().tracing_gpu && tracing.wanted; }

void expect_graphs() {
  if (!tracing.has_graphs && !tracing.has_graphs.exchange(true)) update_tracing();
}

bool records_throughout() { return tracing.has_graphs; }

void stop_peer_copies() {
  if (tracing.without_peer_copies) return;
  const entry_guard guard;
  const signals_held held;
  const std::lock_guard lock(tracing.lock);
  cupti.cuptiActivityDisable(peer_copy_kind);
  header()->info.without_peer_copies = true;
  tracing.without_peer_copies = true;
}

void note_submission(u32 correlation) {
  if (tracing.wanted.load(std::memory_order_relaxed)) return;
  if (!tracing.in_unwanted_stretch.exchange(true)) tracing.unwanted_first = correlation;
  tracing.unwanted_last = correlation;
}

bool is_wanted(u32 correlation) {
  const u32 last = tracing.unwanted_last;
  return last == 0 || correlation > last || correlation < tracing.unwanted_first;
}

}  // namespace kerntime::recorder
