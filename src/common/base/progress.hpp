#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/time.hpp"

namespace kerntime {

// Told, now and then, what long work is doing and which share of that is done. It may throw, to
// stop the work.
using progress_report = std::function<void(std::string_view task, double share)>;

// Shows progress on standard error, if that is a terminal, once the work has taken a second.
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
  nanos began_ = never;
  std::string shown_;
};

}  // namespace kerntime
