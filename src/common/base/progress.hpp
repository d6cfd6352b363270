#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/time.hpp"

namespace kerntime {

// Told, now and then, what long work is doing and which share of that is done. It may throw, to
// stop the work.
using progress_report = std::function<void(std::string_view task, double share)>;

// Replaces the last line of standard error with these words, if that is a terminal.
void show_progress(std::string_view words);

// Does that once the work has taken a second.
class progress_line {
 public:
  progress_line() = default;
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line() { clear(); }

  void show(std::string_view task, double share);
  void clear();
  progress_report listener() {
    return [this](std::string_view task, double share) { show(task, share); };
  }

 private:
  nanos next_ = never;
  bool is_shown_ = false;
};

}  // namespace kerntime
