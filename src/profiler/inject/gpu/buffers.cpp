// Supplies CUPTI's buffers and takes them back.

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "inject/gpu/decode.hpp"
#include "inject/gpu/tracing.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

// A buffer comes back only when all its work has ended, so a crash loses less with small ones. But
// each costs the launching thread about 30 µs, so a thread that launches fast gets large ones.
constexpr std::size_t small_bytes = 32 << 10;
constexpr std::size_t large_bytes = 1 << 20;
constexpr u32 small_buffers_per_second = 16;  // more than a full launch queue needs

// Until its work ends, a record has this bit in its kind, and CUPTI's iterator stops there. Without
// it, which no header promises, a kernel that hangs is only counted and not named.
constexpr u32 pending_bit = 1U << 31;
constexpr std::size_t largest_record = 512;

// The records follow it, and zeros follow them.
struct alignas(16) buffer_header {
  std::size_t bytes;
  u32 serial;
  bool holds_work;
  u32 looks;                  // at it while CUPTI had it
  CUpti_Activity* last_seen;  // in those looks

  u8* records() { return reinterpret_cast<u8*>(this + 1); }
};

struct request_rate {
  nanos second_began;
  u32 count;
  bool fast;
};
constinit thread_local request_rate rate{};

constinit std::array<std::atomic<buffer_header*>, 4> spare_large_buffers{};
constinit std::array<std::atomic<buffer_header*>, 256> lent{};  // any more are not looked into
constinit spin_lock looking;                                    // a buffer is not freed meanwhile
constinit std::atomic<int> work_buffers{0};
constinit std::atomic<int> buffers_being_read{0};
constinit std::atomic<u32> last_serial{0};
constinit std::atomic<record_listener*> library_listener{nullptr};

std::size_t next_buffer_bytes() {
  const nanos moment = now();
  if (moment - rate.second_began > 1s) rate = {moment, 0, false};
  if (++rate.count > small_buffers_per_second) rate.fast = true;
  return rate.fast ? large_bytes : small_bytes;
}

buffer_header* zeroed_buffer(std::size_t bytes) {
  for (auto& spare : spare_large_buffers) {
    if (buffer_header* block = bytes == large_bytes ? spare.exchange(nullptr) : nullptr)
      return block;
  }
  return static_cast<buffer_header*>(std::calloc(1, sizeof(buffer_header) + bytes));
}

void replace_lent(buffer_header* from, buffer_header* to) {
  for (auto& place : lent) {
    if (buffer_header* expected = from;
        place == from && place.compare_exchange_strong(expected, to))
      return;
  }
}

void CUPTIAPI supply_buffer(u8** buffer, std::size_t* size, std::size_t* most_records) {
  const entry_guard guard;
  const std::size_t bytes = next_buffer_bytes();
  // Once kerntime has given way, the program's own callback would be left to free the buffer.
  buffer_header* block = this_process().tracing_gpu ? zeroed_buffer(bytes) : nullptr;
  *most_records = 0;
  *size = block != nullptr ? bytes : 0;
  *buffer = block != nullptr ? block->records() : nullptr;
  if (block == nullptr) return;
  // CUPTI's own thread always keeps a buffer, for its overhead records.
  *block = {bytes, ++last_serial,
            this_thread.cuda_depth > 0 || header()->info.cuda != cuda_state::traced, 0, nullptr};
  if (block->holds_work) ++work_buffers;
  replace_lent(nullptr, block);
}

void release(buffer_header* block, std::size_t used) {
  if (block->holds_work) --work_buffers;
  if (block->bytes == large_bytes) {
    std::memset(block->records(), 0, used);
    for (auto& spare : spare_large_buffers)
      block = block != nullptr ? spare.exchange(block) : block;
  }
  std::free(block);
}

void take_records(buffer_header* block, std::size_t used, std::size_t& dropped) {
  {
    const signals_held held;
    const std::lock_guard lock(looking);
    ++buffers_being_read;
    replace_lent(block, nullptr);
  }
  if (thread_log* log = thread_log::current()) {
    if (block->looks > 1) log->write(spool::buffer_returned{block->serial});
    for (CUpti_Activity* record = nullptr;
         cupti.cuptiActivityGetNextRecord(block->records(), used, &record) == CUPTI_SUCCESS;) {
      if (!write_activity(*log, *record)) ++dropped;
      if (record_listener* listener = library_listener) listener(record);
    }
  }
  release(block, used);
  --buffers_being_read;
}

void CUPTIAPI take_buffer(CUcontext context, u32 stream, u8* buffer, std::size_t /*size*/,
                          std::size_t used) {
  const entry_guard guard;
  std::size_t dropped = 0;
  cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  if (buffer != nullptr) take_records(reinterpret_cast<buffer_header*>(buffer) - 1, used, dropped);
  if (spool::process_header* live = existing_header())
    std::atomic_ref(live->info.gpu_records_dropped) += dropped;
}

// CUPTI tells a record's size only by stepping over it, to one that it takes to be whole.
std::size_t size_of(const CUpti_Activity& record) {
  std::array<u64, 2 * largest_record / sizeof(u64)> row{};
  row.fill(record.kind);
  auto* bytes = reinterpret_cast<u8*>(row.data());
  auto* next = reinterpret_cast<CUpti_Activity*>(bytes);
  const bool stepped = cupti.cuptiActivityGetNextRecord(bytes, sizeof row, &next) == CUPTI_SUCCESS;
  return stepped ? static_cast<std::size_t>(reinterpret_cast<u8*>(next) - bytes) : 0;
}

// Gives the kernel that holds the buffer up, if it is one.
std::optional<spool::op> look_into(thread_log& log, buffer_header& block) {
  const std::size_t bytes = block.bytes - largest_record;
  for (CUpti_Activity* record = block.last_seen;
       cupti.cuptiActivityGetNextRecord(block.records(), bytes, &record) == CUPTI_SUCCESS &&
       record->kind != CUPTI_ACTIVITY_KIND_INVALID;
       block.last_seen = record) {
    const std::optional<spool::op> op = op_in(log, *record, record->kind);
    if (op && !op->kind.finished) return op;
    if (op && is_wanted(op->correlation)) log.write(spool::early_op{*op, block.serial});
  }
  const u8* next = block.last_seen == nullptr
                       ? block.records()
                       : reinterpret_cast<u8*>(block.last_seen) + size_of(*block.last_seen);
  const auto& pending = *reinterpret_cast<const CUpti_Activity*>(next);
  if (static_cast<u32>(pending.kind) != (CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL | pending_bit))
    return {};
  return op_in(log, pending, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
}

}  // namespace

CUptiResult supply_buffers() {
  return cupti.cuptiActivityRegisterCallbacks(supply_buffer, take_buffer);
}

KERNTIME_HOOK bool kerntime_share_records(record_listener* listener) {
  static_assert(std::is_same_v<decltype(kerntime_share_records), share_records>);
  const entry_guard guard;
  const bool is_tracing = attached() && is_tracing_work();
  if (is_tracing) flush_now();
  library_listener = is_tracing ? listener : nullptr;
  return is_tracing;
}

bool is_sharing_records() { return library_listener != nullptr; }

bool has_work_in_flight() { return work_buffers > 0; }

u32 latest_buffer() { return last_serial; }

bool has_work_in_buffers_up_to(u32 serial) {
  const std::lock_guard lock(looking);
  return buffers_being_read > 0 || std::ranges::any_of(lent, [&](const buffer_header* block) {
           return block != nullptr && block->holds_work && block->serial <= serial;
         });
}

// A forced flush would hand those records over too, but at the price of the running kernel's time.
void look_into_held_buffers(thread_log& log) {
  static constinit u32 oldest_before = 0;
  std::optional<spool::op> oldest;
  const std::lock_guard lock(looking);
  for (buffer_header* block : lent) {
    // Most buffers come back before a second look.
    if (block == nullptr || !block->holds_work || ++block->looks == 1) continue;
    const std::optional<spool::op> pending = look_into(log, *block);
    if (pending && !pending->kind.finished &&
        (!oldest || pending->correlation < oldest->correlation))
      oldest = pending;
  }
  const u32 correlation = oldest ? oldest->correlation : 0;
  spool::stalled_kernel& stalled = header()->stalled;
  std::atomic_ref(stalled.correlation) = 0;
  if (std::exchange(oldest_before, correlation) != correlation || !oldest) return;
  stalled.kind = oldest->kind;
  std::atomic_ref(stalled.correlation) = correlation;
}

}  // namespace kerntime::recorder
