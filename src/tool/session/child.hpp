#pragma once

#include <csignal>
#include <functional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "collect/process_life.hpp"
#include "collect/spool_folder.hpp"

namespace kerntime {

class start_error : public error {
 public:
  start_error(const std::string& cause, const std::string& remedy, bool missing)
      : error(cause, remedy), not_found(missing) {}

  bool not_found;
};

// While this lives, signals meant for the program do not end kerntime, so the recording is saved.
class held_signals {
 public:
  held_signals();
  held_signals(const held_signals&) = delete;
  held_signals& operator=(const held_signals&) = delete;
  ~held_signals();

  void restore() const;
  // Call this when the program has ended. What came for it so far is forgotten.
  void forget_pending() const;
  // Whether Ctrl-C has come since, and would end kerntime if it were not held.
  bool is_interrupted() const;
  void release_interrupt() const;
  const sigset_t& set() const { return held_; }

 private:
  sigset_t held_{};
  sigset_t mask_before_{};
  struct sigaction child_action_before_ {};
};

// Runs a program to its end with kerntime's terminal and process group, and unless `silent` its
// streams. Start no thread before `started` is called: that changes which signals it inherits as
// ignored.
run_state run_child(const std::vector<std::string>& command,
                    const std::vector<std::string>& environment, bool silent, spool_folder& spool,
                    const held_signals& signals, const std::function<void()>& started);

}  // namespace kerntime
