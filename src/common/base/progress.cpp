#include "base/progress.hpp"

#include <unistd.h>

#include <cstdio>

#include "base/format.hpp"
#include "base/safe_text.hpp"

namespace kerntime {

void show_progress(std::string_view words) {
  constexpr std::size_t most_columns = 79;
  if (isatty(STDERR_FILENO) == 0) return;
  const std::string line(front_columns(terminal_text(words), most_columns));
  std::fprintf(stderr, "\r\x1b[K%s", line.c_str());
}

void progress_line::show(std::string_view task, double share) {
  const nanos moment = read_clock(CLOCK_MONOTONIC);
  if (next_ == never) next_ = moment + 1s;
  if (moment < next_) return;
  show_progress(text("kerntime: {}, {:.0f}%", task, 100 * share));
  is_shown_ = true;
  next_ = moment + 100ms;
}

void progress_line::clear() {
  if (std::exchange(is_shown_, false)) show_progress("");
  next_ = never;
}

}  // namespace kerntime
