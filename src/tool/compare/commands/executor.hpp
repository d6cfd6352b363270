#pragma once

#include <memory>

#include "kerntime/results.hpp"
#include "session/summary.hpp"

namespace kerntime {

struct execution {
  duration wall{};
  duration cpu_time{};
  u32 exit_code = 0;   // 128 + the signal, if one ended it
  std::string tail;    // the end of what it wrote to both streams
  std::string output;  // all of standard output, if that was asked for
};

// Runs command lines. Tests script one.
class executor {
 public:
  virtual ~executor() = default;

  // With no input, and its output captured.
  virtual execution run(const std::string& command, bool keep_output) = 0;
  virtual summary run_recorded(const std::string& command) = 0;
  virtual duration now() = 0;
  virtual bool stop_requested() = 0;
};

// It stops when an interrupt_handler has been asked to.
std::unique_ptr<executor> make_executor();

// A command of plain words that names a program is run directly. Any other goes to /bin/sh.
bool needs_shell(const std::string& command);

}  // namespace kerntime
