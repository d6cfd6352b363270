#pragma once

#include <cupti.h>

#include <array>

// CUPTI's records of kernels, copies and memsets, and how a process's one client shares them.
namespace kerntime {

inline constexpr CUpti_ActivityKind peer_copy_kind = CUPTI_ACTIVITY_KIND_MEMCPY2;
inline constexpr std::array work_kinds{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                       CUPTI_ACTIVITY_KIND_MEMCPY, peer_copy_kind,
                                       CUPTI_ACTIVITY_KIND_MEMSET};

// The loaded CUPTI decides each record's layout. These structs exist in the headers of both CUDA 12
// and 13, and later layouts only append to the fields that are read.
using kernel_record = CUpti_ActivityKernel9;
using memset_record = CUpti_ActivityMemset4;

// A multiprocessor's shared memory, if the program chose how to divide that from the L1 cache.
// Otherwise it is 0, and the driver leaves as much as the kernel can use.
inline std::uint32_t chosen_shared_room(const kernel_record& kernel) {
  const bool chose =
      kernel.isSharedMemoryCarveoutRequested != 0 || kernel.cacheConfig.config.requested != 0;
  return chose ? kernel.sharedMemoryExecuted : 0;
}

// Passes the record to `visit` as its own type, if it is one of those kinds.
void visit_work(const CUpti_Activity& record, CUpti_ActivityKind kind, auto visit) {
  if (kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
    visit(reinterpret_cast<const kernel_record&>(record));
  if (kind == CUPTI_ACTIVITY_KIND_MEMCPY)
    visit(reinterpret_cast<const CUpti_ActivityMemcpy5&>(record));
  if (kind == peer_copy_kind) visit(reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record));
  if (kind == CUPTI_ACTIVITY_KIND_MEMSET) visit(reinterpret_cast<const memset_record&>(record));
}

// Where the recorder is in a process, it is CUPTI's client, and exports this function for the
// library. That hands over the records so far, and from then on shows each to `listener`, unless
// that is null. It gives false if the recorder is not tracing. The two may be of different
// versions, so this is fixed.
using record_listener = void(const CUpti_Activity* record);
using share_records = bool(record_listener* listener);
inline constexpr const char* share_records_symbol = "kerntime_share_records";

}  // namespace kerntime
