#pragma once

#include "recording/spool/entries.hpp"

namespace kerntime::recorder {

class thread_log;

// Turns a loop that polls a query into a few long calls. The time between two polls belongs to the
// wait if it is brief, or if the thread slept through it; otherwise the thread did work of its own.
class poll_merger {
 public:
  void add_query(thread_log& log, spool::call query);

  // Ends the loop: the thread has done something else.
  void flush(thread_log& log) {
    if (polling_) end_loop(log);
  }

 private:
  void end_loop(thread_log& log);
  void write_pending(thread_log& log);
  bool was_waiting(nanos gap);

  spool::call pending_;  // none while its repeats are 0
  bool polling_;
  nanos last_end_;
  nanos cpu_time_;  // at the last poll; zero unless the loop is a slow one
};

}  // namespace kerntime::recorder
