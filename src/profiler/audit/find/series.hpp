#pragma once

#include <set>

#include "audit/find/enclosed_calls.hpp"
#include "model/ordering.hpp"
#include "model/sites.hpp"

// The candidates for timers: each pairs a start site with a stop site.
namespace kerntime {

// The least plausibility of a pair that the call stacks alone make a timer.
constexpr double as_the_stacks_suggest = 0.9;

// What one process's timers are found from.
struct process_clues {
  const run_facts& run;
  std::size_t process;
  const site_tree& sites;
  const gpu_order& order;
  const enclosed_calls& calls;
  std::span<const output_line> lines;

  const process_row& info() const { return run.recorded.processes[process].info; }
};

// One interval between a start and a stop.
struct lap {
  u32 thread = 0;
  bool slept = false;  // whether the thread blocked inside, where `sleeps_known`
  bool sleeps_known = false;
  bool slept_rarely = false;
  interval when;
  nanos reading{};
  const event_reading* events = nullptr;
  u32 starts = 1;  // how often in a row its start was read; it is from the last

  nanos known_at() const { return events != nullptr ? events->call.end() : when.end; }
};

lap lap_between(u32 thread, const read_row& start, const read_row& stop);

// The most that a difference of two doubles that count from 1970 is off by. Python rounds each
// twice: by up to 128 ns as nanoseconds, and by up to 120 ns as seconds.
inline constexpr double epoch_error_ns = 500;

struct clock_kind {
  bool events = false;
  clock_function function = clock_function::clock_gettime;
  u8 id = 0;

  bool counts_cpu_time() const;
  bool counts_from_1970() const;
  nanos resolution() const;
  auto operator<=>(const clock_kind&) const = default;
};

struct series {
  clock_kind clock;
  site_id start = 0;
  site_id stop = 0;
  double plausibility = 0;  // from 0 to 1, by the program's structure alone
  bool partial = false;
  std::vector<lap> laps;                   // in order of known_at
  std::vector<site_id> merged_sites = {};  // only where it joins a helper's callers
  bool is_librarys = false;                // under Python, where there may be thousands of those
};

// One thread's reads of one clock.
struct read_sequence {
  u32 thread = 0;
  clock_kind clock;
  std::vector<const read_row*> reads;
  std::set<site_id> cut_sites;  // whose later reads were left out
  bool has_sites = true;        // under an interpreter, only with a script's frames
};

std::vector<read_sequence> read_sequences(const process_clues& clues);

// Each stop with the latest start before it. If the sites are one, reads pair off two by two.
series pair_up(const read_sequence& sequence, const site_tree& sites, site_id start, site_id stop);

// Every pairing that the program's output could confirm.
std::vector<series> host_candidates(const process_clues& clues, const read_sequence& sequence,
                                    const std::set<std::pair<site_id, site_id>>& likely);

std::vector<series> event_series(const process_clues& clues);

// For each helper that has several callers, all their laps: the program may print only the sum.
std::vector<series> merged_over_callers(const std::vector<series>& candidates,
                                        const site_tree& sites);

}  // namespace kerntime
