#pragma once

#include "cuda/call_roles.hpp"
#include "cupti/graph_watch.hpp"
#include "cupti/launch_calls.hpp"
#include "cupti/library.hpp"
#include "cupti/work_records.hpp"
#include "recording/spool/entries.hpp"

// How the parts of GPU tracing reach each other.
namespace kerntime::recorder {

class thread_log;

extern constinit cupti_library cupti;
extern constinit graph_watch graphs;

// calls.cpp
void CUPTIAPI on_callback(void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data);
void enable_callbacks(CUpti_SubscriberHandle subscriber);
// Between the windows of a light recording, only the callbacks that light.cpp needs are on.
void follow_quiet(bool quiet);
bool has_device_faulted();
// Once a stretch's tracing is off: until no other thread is inside a callback. False if one stays.
bool wait_for_callbacks();

// activities.cpp
CUptiResult start_activities();
void start_migrations();
void stop_activities();
// Traces GPU work only while the recording window is open, or about to open.
void follow_window();
bool is_tracing_work();
// Call it before a graph is instantiated. From then on, tracing stays on.
void expect_graphs();
bool records_throughout();
void stop_peer_copies();  // for good
// Work that is traced only for the graphs' sake is not spooled.
void note_submission(u32 correlation);
bool is_wanted(u32 correlation);

// buffers.cpp
CUptiResult supply_buffers();
bool has_work_in_flight();
bool is_sharing_records();  // with the benchmark library
// Buffers are numbered in the order in which CUPTI asked for them.
u32 latest_buffer();
bool has_work_in_buffers_up_to(u32 serial);
// Spools the finished records that CUPTI keeps back behind a kernel that has not ended.
void look_into_held_buffers(thread_log& log);

// counters.cpp. The first two may hold the calling thread for a bounded time.
void prepare_counters(thread_log& log, CUcontext context);
void hold_for_counters(thread_log& log, const launch_call& launch, const CUpti_CallbackData& data);
void show_to_counters(const spool::op& op, const CUpti_Activity& record);
void end_counters();

// light.cpp. These do nothing without --light.
void start_light();
// For the driver's calls, in a window or not.
void show_to_light(thread_log& log, call_role role, bool makes_graph, CUpti_CallbackId id,
                   const CUpti_CallbackData& data);
// Call it when a launch has returned to the program.
void close_window_if_full(thread_log& log);
void note_work_done();
// False for a reading of events that may have been recorded again since they were seen.
bool follows_events(call_role role, const spool::call& call);
void end_light();

// flusher.cpp
// A detached thread that takes none of the program's signals.
bool start_own_thread(void* (*body)(void*), void* argument);
void start_flusher(CUpti_SubscriberHandle subscriber);
// These wait a bounded time. The first fetches the records that are ready.
void flush_now();
void release_cupti();
bool stop_gpu_tracing();  // false if CUPTI did not answer

// own_profiler.cpp
// False if the program has used CUPTI first. Otherwise, say afterwards whether tracing began.
bool claim_cupti();
void settle_claim(bool tracing);
// Between stretches, only subscribing tells whether the program still has CUPTI.
void forget_claim();

// parent_kernels.cpp
void write_parent_kernels(thread_log& log, std::string_view cubin);

}  // namespace kerntime::recorder
