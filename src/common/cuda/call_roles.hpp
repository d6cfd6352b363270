#pragma once

#include <string_view>

#include "base/integers.hpp"

// What a CUDA call does, told from its name: callback ids differ between CUDA versions.
namespace kerntime {

enum class call_role : u8 {
  other,
  trivial,  // a getter that libraries call around every launch; not traced
  startup,
  teardown,
  module_load,
  allocate,
  release,  // may wait for the device
  launch,
  graph_launch,
  copy,  // without Async in its name
  async_copy,
  memset,
  device_wait,
  stream_wait,
  event_wait,
  stream_query,
  event_query,
  event_record,
  stream_follows_event,
  opaque_ordering,  // orders streams in a way that is not recorded
  event_elapsed,
  begin_capture,
  end_capture,
  profiler_start,
  profiler_stop,
};

inline constexpr u32 status_not_ready = 600;  // the same in the runtime and the driver
inline constexpr u32 status_never_returned = ~u32{0};

// The work on the GPU went wrong or was ended, and the context is dead from then on.
inline bool is_device_fault(u32 status) {
  return status == 226 || status == 700 || status == 702 || status == 710 ||
         (status >= 714 && status <= 719) || status == 721 || status == 810 || status == 911;
}

// Without the "__" prefix and the "_ptsz", "_ptds" and "_vN" suffixes.
std::string_view plain_call_name(std::string_view name);

call_role role_of(std::string_view plain_name);

inline bool is_launch(call_role role) {
  return role == call_role::launch || role == call_role::graph_launch;
}
inline bool is_copy(call_role role) {
  return role == call_role::copy || role == call_role::async_copy;
}
inline bool is_submission(call_role role) {
  return is_launch(role) || is_copy(role) || role == call_role::memset;
}
inline bool is_allocation(call_role role) {
  return role == call_role::allocate || role == call_role::release;
}
// These wait for all of the device's work, except in cases that only the timestamps show.
inline bool usually_drains_device(call_role role) {
  return role == call_role::release || role == call_role::teardown;
}
inline bool is_query(call_role role) {
  return role == call_role::stream_query || role == call_role::event_query;
}
inline bool is_wait(call_role role) {
  return role == call_role::device_wait || role == call_role::stream_wait ||
         role == call_role::event_wait || is_query(role);
}

}  // namespace kerntime
