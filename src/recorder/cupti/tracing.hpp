#pragma once

#include "cupti/library.hpp"
#include "recording/records.hpp"

// How the parts of GPU tracing reach each other.
namespace kerntime::recorder {

extern constinit cupti_library cupti;

// calls.cpp
void CUPTIAPI on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data);
void enable_callbacks(CUpti_SubscriberHandle subscriber);
void ignore_callbacks();
bool has_device_faulted();

// activities.cpp
CUptiResult start_activities();
void start_migrations();
// Traces GPU work only while the recording window is open, or about to open.
void follow_window();
bool has_work_in_flight();

// flusher.cpp
void start_flusher();
// Fetches the records that are ready, and waits a bounded time for that.
void flush_now();

}  // namespace kerntime::recorder
