#pragma once

#include <pthread.h>

#include <algorithm>
#include <atomic>

#include "base/time.hpp"
#include "cupti/library.hpp"

namespace kerntime {

// Detaching CUPTI kills the context of a graph that it has traced, if that graph is running, or was
// last launched with the records off. The thread that detaches can see to its own graphs. Other
// threads' graphs may go on, and then CUPTI must stay for the rest of the process.
class graph_watch {
 public:
  // On the thread that attaches CUPTI and will detach it.
  void begin() {
    owner_ = pthread_self();
    launches_ = settled_ = 0;
    has_seen_any_ = false;
  }

  // Once for each.
  void saw_launch() {
    has_seen_any_ = true;
    if (pthread_equal(pthread_self(), owner_) == 0) ++launches_;
  }

  // Where work may still be running, or may have been launched unseen.
  void lost_sight() {
    if (has_seen_any_) must_stay = true;
  }

  // How long to wait, with the records still on, for a sign that the other threads go on. A
  // framework's helper, as for a backward pass, falls silent when its caller does.
  nanos start_listening(nanos attached_for) {
    settled_ = launches_;
    return settled_ == 0 || must_stay
               ? 0ns
               : std::clamp<nanos>(3 * attached_for / settled_, shortest_wait, longest_wait);
  }

  // Once the records and the callbacks are off.
  void detach(const cupti_library& cupti) {
    if (launches_ != settled_) must_stay = true;
    if (!must_stay && cupti.can_detach()) cupti.cuptiFinalize();
  }

  std::atomic<bool> must_stay{false};

 private:
  static constexpr nanos shortest_wait = 50ms, longest_wait = 1s;

  pthread_t owner_{};
  std::atomic<std::int64_t> launches_{0};  // by other threads
  std::int64_t settled_ = 0;
  std::atomic<bool> has_seen_any_{false};
};

}  // namespace kerntime
