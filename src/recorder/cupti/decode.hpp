#pragma once

#include <cupti.h>

namespace kerntime::recorder {

class thread_log;

// Writes one CUPTI activity record to the spool. False if it had to be dropped.
bool write_activity(thread_log& log, const CUpti_Activity& record);

}  // namespace kerntime::recorder
