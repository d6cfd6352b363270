#pragma once

#include <atomic>

#include "device/events.hpp"

namespace kerntime::testing {

// Every pair reads `length`, once `finished` is set.
class fake_events : public detail::event_source {
 public:
  stream_state inspect(CUstream_st* /*stream*/, detail::event_pair& where) override {
    where.context_id = context;
    return capturing ? stream_state::capturing : stream_state::usable;
  }
  bool is_capturing(CUstream_st* /*stream*/) override { return capturing; }
  bool create(detail::event_pair& /*events*/) override { return ++alive > 0; }
  void destroy(const detail::event_pair& /*events*/) override { --alive; }
  bool record(const detail::event_pair& /*events*/, void* /*which*/,
              CUstream_st* /*stream*/) override {
    return true;
  }
  progress read(const detail::event_pair& /*events*/, bool wait, duration& elapsed) override {
    elapsed = length;
    waits += wait ? 1 : 0;
    return finished || wait ? progress::done : progress::running;
  }

  duration length{1e6};
  std::uint64_t context = 1;
  bool capturing = false;
  std::atomic<bool> finished{true};
  std::atomic<int> alive{0};
  std::atomic<int> waits{0};
};

}  // namespace kerntime::testing
