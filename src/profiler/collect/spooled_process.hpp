#pragma once

#include <map>

#include "base/files.hpp"
#include "recording/interner.hpp"
#include "recording/recording.hpp"
#include "recording/spool/entries.hpp"
#include "recording/spool/layout.hpp"

namespace kerntime {

// Adds to the tables that all of a recording's processes share.
struct shared_tables {
  explicit shared_tables(recording& into)
      : string(into.strings),
        frame(into.frames),
        call(into.call_kinds),
        op(into.op_kinds),
        recorded(into) {}

  string_interner string;
  interner<frame_row> frame;
  interner<call_kind> call;
  interner<op_kind> op;
  const recording& recorded;
};

// One process's spool, decoded but not yet tied together.
struct spooled_process {
  process_record process;
  std::string task_name;       // the kernel's name for it, which exec changes
  bool printed_later = false;  // a number, after the run's end
  bool driver_requested = false;
  bool has_unfollowed_reads = false;
  nanos blind_from{};
  nanos last_record{};
  nanos last_seen = never;  // set if what became of it afterwards is unknown

  // By tid. Until GPU work is linked, a call's first_op and an op's call hold the correlation id.
  std::map<u32, thread_record> threads;
  std::vector<op_row> ops;
  std::vector<spool::overhead> overheads;
  std::vector<spool::clock_pair> clocks;
  std::vector<std::pair<u32, spool::mark>> marks;  // with their tid
};

// In order of their first records. What a thread was in the middle of gets the duration `never`.
// Lines that were printed after `wall` are left out.
std::vector<spooled_process> read_spool(const descriptor& records, const spool::control& control,
                                        nanos wall, shared_tables& tables);

// Of the processes that have not been seen to exit, and do not use CUDA.
std::vector<u32> pids_without_an_end(const descriptor& records, const spool::control& control);

}  // namespace kerntime
