#pragma once

#include <array>
#include <atomic>
#include <csignal>

#include "base/time.hpp"

namespace kerntime {

// While this lives, the first Ctrl-C or SIGTERM asks for the results so far; a second ends the
// program.
class interrupt_handler {
 public:
  static constexpr int exit_status = 130;
  static inline volatile std::sig_atomic_t stop_requested = 0;
  static inline std::atomic<pid_t> child{0};  // gets the signal too, while this is set

  interrupt_handler() {
    stop_requested = 0;
    struct sigaction action {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, &before_[0]);
    sigaction(SIGTERM, &action, &before_[1]);
  }
  interrupt_handler(const interrupt_handler&) = delete;
  interrupt_handler& operator=(const interrupt_handler&) = delete;
  ~interrupt_handler() {
    sigaction(SIGINT, &before_[0], nullptr);
    sigaction(SIGTERM, &before_[1], nullptr);
  }

 private:
  // `timeout` signals a process and then its group, which is one request and not two.
  static void on_signal(int signal) {
    static std::atomic<nanos> first{};
    const nanos now = read_clock(CLOCK_MONOTONIC);
    if (stop_requested == 0) {
      first = now;
      stop_requested = 1;
      if (const pid_t pid = child; pid > 0) kill(pid, signal);
    } else if (now - first.load() > 200ms) {
      std::signal(signal, SIG_DFL);
      std::raise(signal);
    }
  }

  std::array<struct sigaction, 2> before_{};
};

}  // namespace kerntime
