#pragma once

#include <cstdint>

#include "kerntime/results.hpp"

struct CUstream_st;

namespace kerntime::detail {

struct event_pair {
  void* start = nullptr;
  void* stop = nullptr;
  void* context = nullptr;
  std::uint64_t context_id = 0;  // unlike the handle, never used again after a reset
};

// Events for the timers. Nothing here throws, sets the application's last CUDA error, or disturbs a
// stream capture.
class event_source {
 public:
  enum class stream_state { usable, capturing, unusable };
  enum class progress { done, running, failed };

  virtual ~event_source() = default;

  // Fills in the stream's context.
  virtual stream_state inspect(CUstream_st* stream, event_pair& where) = 0;
  virtual bool is_capturing(CUstream_st* stream) = 0;
  virtual bool create(event_pair& in_context) = 0;
  virtual void destroy(const event_pair& events) = 0;
  virtual bool record(const event_pair& events, void* which, CUstream_st* stream) = 0;
  virtual progress read(const event_pair& events, bool wait, duration& elapsed) = 0;
};

// Null without a driver.
event_source* cuda_events();

// NVTX ranges, which cost a few nanoseconds unless a tool is attached.
void push_range(const char* name);
void pop_range();

}  // namespace kerntime::detail
