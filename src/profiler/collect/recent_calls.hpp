#pragma once

#include <cstdlib>
#include <memory>

#include "collect/collected_thread.hpp"

namespace kerntime {

// Finds a call by the correlation id that its GPU work bears. It keeps the latest calls, and older
// ones only while their work is awaited.
class recent_calls {
 public:
  struct call {
    collected_thread* thread;
    nanos start;
    u32 number;  // among its thread's
    u32 correlation;
    bool awaits_work;
  };

  void add(const call& made) {
    // calloc's pages cost nothing until they are used.
    if (!latest_) latest_.reset(static_cast<call*>(std::calloc(most_latest, sizeof(call))));
    if (!latest_) throw std::bad_alloc();
    call& place = latest_[made.correlation % most_latest];
    if (place.awaits_work) older_[place.correlation] = place;
    if (older_.size() > most_older) older_.erase(older_.begin());
    place = made;
  }

  // Null if there is none.
  call* find(u32 correlation) {
    if (correlation == 0 || !latest_) return nullptr;
    call& place = latest_[correlation % most_latest];
    if (place.correlation == correlation) return &place;
    const auto found = older_.find(correlation);
    return found != older_.end() ? &found->second : nullptr;
  }

  void forget_older_with_work() {
    std::erase_if(older_, [](const auto& entry) { return !entry.second.awaits_work; });
  }

 private:
  static constexpr std::size_t most_latest = 1 << 19, most_older = 1 << 19;

  std::unique_ptr<call[], void (*)(void*)> latest_{nullptr, std::free};
  std::map<u32, call> older_;
};

}  // namespace kerntime
