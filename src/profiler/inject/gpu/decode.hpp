#pragma once

#include <cupti.h>

#include <optional>

#include "recording/spool/entries.hpp"

namespace kerntime::recorder {

class thread_log;

// The kernel, copy or memset that a record describes, taking it to be of this kind.
std::optional<spool::op> op_in(thread_log& log, const CUpti_Activity& record,
                               CUpti_ActivityKind kind);

// Writes one CUPTI activity record to the spool. False if it had to be dropped.
bool write_activity(thread_log& log, const CUpti_Activity& record);

}  // namespace kerntime::recorder
