#pragma once

#include <string>
#include <vector>

#include "model/source_location.hpp"
#include "recording/records.hpp"

// What the audit says of one of the program's own timers.
namespace kerntime {

enum class severity : u8 { wrong, note };

struct finding {
  std::string kind;
  severity level = severity::note;
  std::string message;  // the cause, the size of the error, and the fix
};

// The parts add up to the time that passed, which a CPU clock's reading need not equal.
struct holdings {
  nanos kernels{};
  nanos copies{};
  nanos earlier_work{};
  nanos launch{};  // launching and waiting while the GPU was idle
  nanos one_time{};
  nanos allocation{};
  nanos host{};
  nanos recorder{};
  nanos mpi{};  // a part of `host`

  static auto fields(auto& h) {
    return std::tie(h.kernels, h.copies, h.earlier_work, h.launch, h.one_time, h.allocation, h.host,
                    h.recorder, h.mpi);
  }
};

// Consecutive ops of one thread, submitted inside a timer.
struct op_run {
  u32 thread = 0;
  interval submitted;
  bool covered = false;
};

// Events' own times are not recorded, so for them `measured` starts at an estimate.
struct timer_lap {
  interval measured;
  nanos reading{};
  nanos missed{};
};

// The lap to draw: the first that was printed, preferring one that missed work.
struct example_lap {
  u32 thread = 0;
  interval measured;
  interval work_hull;
  std::vector<op_run> work;
};

// One printed line of a sweep, with times on the scale of its number.
struct sweep_row {
  std::string printed;
  u64 count = 0;
  nanos reading{};
  nanos gpu_work{};
};

struct quoted_line {
  u32 number = 0;
  std::string code;
};

struct timer {
  std::string clock;
  source_location start;
  source_location stop;
  source_location called_from;  // set where one helper serves several timers
  bool in_script = false;
  std::string printed;   // empty if the timer is inferred
  std::string number;    // which of that line's times is the timer's, where it has several
  bool ignored = false;  // by a comment in its source, so it has no findings
  bool in_doubt = false;
  bool is_printed_as_rate = false;
  bool partial = false;  // it ran on after its reads stopped being recorded
  bool judged = false;
  bool has_unfinished_work = false;  // so that the GPU's times below are only lower bounds

  u64 unmatched = 0;  // further intervals, on which no printed number was found to depend

  // Totals over all `count` intervals.
  u64 count = 0;
  nanos first_start{};
  nanos reading{};
  nanos kernel_time{};  // of the kernels submitted inside
  nanos most_added_by_tracing{};
  nanos copy_time{};
  nanos missed{};
  holdings holds;

  // The same as the program printed them: for one interval, or one repeat, unless it printed a sum.
  nanos shown_reading{};
  nanos shown_missed{};
  holdings shown_holds;
  std::string headline;  // the true figure beside the reading

  std::vector<sweep_row> sweep;  // if it is one, the figures above are sums over these

  std::vector<timer_lap> laps;  // in order of start
  example_lap example;
  std::vector<quoted_line> source;
  std::vector<u32>
      ranks;  // in a job's report: all that have this timer. The figures are the first's.

  std::vector<finding> findings;  // the wrong ones first

  bool is_wrong() const { return !findings.empty() && findings[0].level == severity::wrong; }
};

// "square.cu:34-38".
std::string place_of(const timer& t);
// "wrong: unwaited-work; note: unstable", "no fault found" or "not judged".
std::string verdict_of(const timer& t);

// All that a short timer spans, or a few lines at each end.
using file_and_line = std::pair<std::string, u32>;
std::vector<file_and_line> lines_to_quote(const source_location& start,
                                          const source_location& stop);

}  // namespace kerntime
