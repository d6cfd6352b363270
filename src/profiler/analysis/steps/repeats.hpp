#pragma once

#include <array>
#include <map>

#include "analysis/steps/loop.hpp"

namespace kerntime {

// How far a thread has come. Calls are the measure of a loop's rhythm, because the host's times
// say little while it runs ahead of the GPU.
struct thread_progress {
  nanos time{};
  u64 calls = 0;
  u64 kernels = 0;
  nanos gpu_work{};
  nanos all_work_ends{}, latest_work_ends{};
};

// When one mark came, in a fixed amount of memory.
struct repeats {
  static constexpr std::size_t early_gaps = 12, octaves = 24;

  step_mark mark;
  path_id path = 0;
  string_id range = 0;
  u64 count = 0;
  thread_progress first, last;
  nanos backlog_ends{};  // the earlier work that its first gap's own had to follow
  u64 last_gap = 0;      // in calls
  u64 even_gaps = 0;     // that are about as long as the one before
  std::array<nanos, early_gaps> early{};
  // By the length of the gap in calls.
  struct octave {
    u64 gaps = 0, calls = 0;
    double log_time = 0;  // a sum of logarithms, since a few first steps may take seconds

    nanos usual_time() const;
  };
  std::vector<octave> by_length;

  void add(const thread_progress& now);
  // The gaps that are within about a factor of three of the median.
  octave usual() const;
  u64 calls() const { return last.calls - first.calls; }
};

struct thread_repeats {
  std::vector<repeats> marks;
  thread_progress progress;
  interval work{never, 0ns};  // from its first submission to the end of its work
  u64 calls_with_lines = 0;
  std::vector<interval> compiling;
};

// Notes what each thread repeats. Give it each slice in turn.
class repeat_counter {
 public:
  explicit repeat_counter(const user_lines& lines) : lines_(lines) {}

  void add(const run_facts& run, const slice& rows);

  std::vector<thread_repeats> threads;

 private:
  struct thread_state {
    mark_reader reader;
    std::map<step_mark, u32> known;
    std::array<u32, 2> latest{};  // a tight loop's next mark is often the same
  };

  void count(u32 thread, const step_mark& mark, path_id path, string_id range);

  const user_lines& lines_;
  std::vector<thread_state> states_;
  std::size_t marks_ = 0;
};

}  // namespace kerntime
