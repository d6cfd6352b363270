#include "base/progress.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/format.hpp"

namespace kerntime {

void progress_line::show(std::string_view task, double share) {
  const nanos moment = read_clock(CLOCK_MONOTONIC);
  began_ = std::min(began_, moment);
  const std::string line = text("kerntime: {}, {:.0f}%", task, 100 * share);
  if (moment - began_ < 1s || line == shown_ || isatty(STDERR_FILENO) == 0) return;
  std::fputs(text("\r{:{}}", line, std::max(line.size(), shown_.size())).c_str(), stderr);
  shown_ = line;
}

void progress_line::clear() {
  if (!shown_.empty()) std::fputs(text("\r{:{}}\r", "", shown_.size()).c_str(), stderr);
  shown_.clear();
  began_ = never;
}

}  // namespace kerntime
