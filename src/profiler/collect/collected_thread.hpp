#pragma once

#include <map>
#include <optional>

#include "recording/consistency.hpp"
#include "recording/slice.hpp"

namespace kerntime {

// One thread's rows that have yet to go into the journal. An op's `call` counts from the run's
// start.
struct collected_thread {
  thread_rows settled;
  thread_rows drafts;  // what it is in the middle of
  std::vector<read_row> reads;

  std::optional<u32> number;  // once it is in the journal
  nanos end = never;
  nanos end_written = never;
  u32 calls_made = 0;
  interval last_call;
  nanos last_read{};
};

// By tid. Thread 0 has the GPU work whose call was not recorded.
using collected_threads = std::map<u32, collected_thread>;

// The program can write to the spool by mistake, and CUPTI's times may precede the run.
template <class Row>
Row within_bounds(Row row) {
  row.start = std::clamp(row.start, 0ns, longest_run);
  if constexpr (std::is_base_of_v<timed, Row>)
    row.duration = std::clamp(row.duration, 0ns, longest_run - row.start);
  return row;
}

}  // namespace kerntime
