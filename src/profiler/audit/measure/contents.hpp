#pragma once

#include "audit/find/discovery.hpp"
#include "audit/timer.hpp"

namespace kerntime {

// GPU work of some description.
struct work_tally {
  u64 kernels = 0;
  u64 copies = 0;  // memsets too
  nanos kernel_time{};
  nanos copy_time{};
  const op_kind* longest = nullptr;
  nanos longest_time{-1};
  stack_id longest_from = 0;

  void add(const op_kind& kind, nanos duration, stack_id from);
  work_tally& operator+=(const work_tally& other);
  u64 count() const { return kernels + copies; }
  nanos time() const { return kernel_time + copy_time; }
};

// What lies inside one or more laps.
struct contents {
  u64 laps = 0;
  bool whole = true;  // all of it was recorded
  nanos reading{};
  nanos elapsed{};  // differs from the reading for a coarse or CPU clock
  holdings holds;
  nanos page_faults{};
  nanos compiling{};  // a part of the one-time cost: the host's time just before it loaded new code

  work_tally submitted;
  nanos most_added_by_tracing{};  // to its grids of many blocks
  nanos added_to_kernels{};       // most likely, to those and to the nodes of graphs
  u64 submissions = 0;
  nanos longest_pause{};  // between two of its own thread's submissions
  u64 submissions_before_pause = 0;
  u64 waits = 0;
  bool has_implicit_wait = false;  // a copy or a free that waited

  work_tally missed;  // not waited for before the stop, or not ordered between the events
  nanos overhang{};   // how long that work went on after the stop
  bool has_unfinished_work = false;  // which outlasted the program, and so has no times

  bool missed_by_live_thread = false;
  bool has_opaque_call = false;
  work_tally earlier;

  u64 failed_launches = 0;
  u64 failed_readings = 0;
  u64 lucky_readings = 0;  // that could as well have failed
  u32 failure = 0;
  u64 laps_with_startup = 0;

  // For one lap only; adding leaves these alone.
  interval measured;
  std::vector<op_run> work;
  interval work_hull{never, 0ns};  // from its first submission to its last end

  // The reading, as it would be without tracing.
  nanos net() const { return std::max(elapsed - holds.recorder, 1ns); }
  contents& operator+=(const contents& other);
};

}  // namespace kerntime
