#pragma once

#include <array>
#include <csignal>

namespace kerntime {

// While this lives, the first Ctrl-C or SIGTERM asks for the results so far; a second ends the
// program.
class interrupt_handler {
 public:
  static constexpr int exit_status = 130;
  static inline volatile std::sig_atomic_t stop_requested = 0;

  interrupt_handler() {
    stop_requested = 0;
    struct sigaction action {};
    action.sa_handler = [](int) { stop_requested = 1; };
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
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
  std::array<struct sigaction, 2> before_{};
};

}  // namespace kerntime
