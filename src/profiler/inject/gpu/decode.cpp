// From CUPTI's records to the spool's entries. As in cupti/work_records.hpp, the structs that are
// named here suit both CUDA 12 and 13.

#include "inject/gpu/decode.hpp"

#include <cstring>

#include "inject/gpu/tracing.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

// Overhead kinds by value, since CUDA 12.0's header names only some.
constexpr u32 driver_compiler = 1;
constexpr u32 module_loading = 4 << 16;
constexpr u32 lazy_function_loading = 5 << 16;
constexpr u32 command_buffer_full = 6 << 16;

// A zero timestamp means "not collected".
bool has_times(const auto& record) { return record.start != 0 && record.end >= record.start; }

timed times_of(const auto& record) {
  if (!has_times(record)) return {};
  return {nanos(record.start) - settings().realtime_origin, nanos(record.end - record.start)};
}

spool::op op_from(const auto& record, op_type type) {
  spool::op op{times_of(record), record.correlationId, {}};
  op.kind.type = type;
  op.kind.finished = has_times(record);
  op.kind.device = record.deviceId;
  op.kind.context = record.contextId;
  op.kind.stream = record.streamId;
  return op;
}

spool::op work_from(thread_log& log, const kernel_record& record) {
  spool::op op = op_from(record, op_type::kernel);
  op.kind.name = record.name != nullptr ? log.name(record.name) : 0;
  op.kind.grid_x = static_cast<u32>(record.gridX);
  op.kind.grid_y = static_cast<u32>(record.gridY);
  op.kind.grid_z = static_cast<u32>(record.gridZ);
  op.kind.block_x = static_cast<u32>(record.blockX);
  op.kind.block_y = static_cast<u32>(record.blockY);
  op.kind.block_z = static_cast<u32>(record.blockZ);
  if (record.correlationId == 0 && record.graphId != 0) op.kind.way = direction::on_device;
  op.kind.registers = record.registersPerThread;
  op.kind.shared_bytes = static_cast<u32>(record.staticSharedMemory + record.dynamicSharedMemory);
  op.kind.shared_room = chosen_shared_room(record);
  return op;
}

direction direction_of(u8 copy_kind) {
  switch (copy_kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return direction::to_device;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return direction::to_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH:
      return direction::on_host;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
      return direction::peer;
    default:
      return direction::on_device;
  }
}

host_memory memory_of(u8 source, u8 destination) {
  const auto either = [&](CUpti_ActivityMemoryKind kind) {
    return source == kind || destination == kind;
  };
  if (either(CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE)) return host_memory::pageable;
  if (either(CUPTI_ACTIVITY_MEMORY_KIND_PINNED)) return host_memory::pinned;
  const bool managed = either(CUPTI_ACTIVITY_MEMORY_KIND_MANAGED) ||
                       either(CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC);
  return managed ? host_memory::managed : host_memory::none;
}

spool::op work_from(thread_log& /*log*/, const auto& record) {
  spool::op op = op_from(record, op_type::copy);
  op.kind.bytes = record.bytes;
  op.kind.way = direction_of(record.copyKind);
  op.kind.memory = memory_of(record.srcKind, record.dstKind);
  return op;
}

spool::op work_from(thread_log& /*log*/, const memset_record& record) {
  spool::op op = op_from(record, op_type::memset);
  op.kind.bytes = record.bytes;
  return op;
}

spool::gpu device_from(thread_log& log, const CUpti_ActivityDevice4& record) {
  spool::gpu device{{record.id,
                     record.name != nullptr ? log.name(record.name) : 0,
                     record.numMultiprocessors,
                     record.globalMemoryBandwidth * 1000,
                     {record.computeCapabilityMajor, record.maxWarpsPerMultiprocessor,
                      record.maxBlocksPerMultiprocessor, record.maxRegistersPerMultiprocessor,
                      record.maxSharedMemoryPerMultiprocessor}}};
  const char* uuid = record.isMigEnabled != 0 ? record.migUuid.bytes : record.uuid.bytes;
  std::memcpy(&device.uuid_low, uuid, sizeof(u64));
  std::memcpy(&device.uuid_high, uuid + sizeof(u64), sizeof(u64));
  return device;
}

stream_row stream_from(const CUpti_ActivityStream& record) {
  stream_row stream{record.streamId, record.contextId, stream_type::unknown};
  if (record.flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT) stream.type = stream_type::blocking;
  if (record.flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING)
    stream.type = stream_type::non_blocking;
  if (record.flag == CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NULL)
    stream.type = stream_type::legacy_default;
  return stream;
}

void write_overhead(thread_log& log, const CUpti_ActivityOverhead& record) {
  if (!has_times(record) || record.objectKind != CUPTI_ACTIVITY_OBJECT_THREAD) return;
  const auto kind = static_cast<u32>(record.overheadKind);
  span_type type = kind == command_buffer_full ? span_type::queue_full : span_type::recorder;
  if (kind == driver_compiler || kind == module_loading || kind == lazy_function_loading) {
    type = span_type::module_load;
  }
  log.write(spool::overhead{{times_of(record), type}, record.objectId.pt.threadId});
}

bool write_migration(thread_log& log, const CUpti_ActivityUnifiedMemoryCounter2& record) {
  migration_row row{times_of(record), migration_type::to_device, record.value};
  switch (record.counterKind) {
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_CPU_PAGE_FAULT_COUNT:  // one fault, with no end
      log.write(migration_row{
          {nanos(record.start) - settings().realtime_origin, {}}, migration_type::cpu_fault, 1});
      return true;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_GPU_PAGE_FAULT:
      row.type = migration_type::gpu_fault;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH:
      row.type = migration_type::to_host;
      break;
    case CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD:
      row.type = migration_type::peer;
      break;
    default:
      break;
  }
  if (has_times(record)) log.write(row);
  return has_times(record);
}

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

}  // namespace

std::optional<spool::op> op_in(thread_log& log, const CUpti_Activity& record,
                               CUpti_ActivityKind kind) {
  std::optional<spool::op> op;
  visit_work(record, kind, [&](const auto& work) { op = work_from(log, work); });
  return op;
}

bool write_activity(thread_log& log, const CUpti_Activity& record) {
  if (const std::optional<spool::op> op = op_in(log, record, record.kind)) {
    if (is_wanted(op->correlation)) log.write(*op);
    show_to_counters(*op, record);
    if (is_wanted(op->correlation)) note_work_done();
    return true;
  }
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_STREAM:
      log.write(stream_from(as<CUpti_ActivityStream>(record)));
      break;
    case CUPTI_ACTIVITY_KIND_DEVICE:
      log.write(device_from(log, as<CUpti_ActivityDevice4>(record)));
      break;
    case CUPTI_ACTIVITY_KIND_OVERHEAD:
      write_overhead(log, as<CUpti_ActivityOverhead>(record));
      break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
      return write_migration(log, as<CUpti_ActivityUnifiedMemoryCounter2>(record));
    default:
      break;
  }
  return true;
}

}  // namespace kerntime::recorder
