#pragma once

#include <optional>

#include "analysis/program_steps.hpp"
#include "audit/timer.hpp"

// A stretch of a run, reduced to what a picture can show, whatever the number of launches.
namespace kerntime {

// The host's categories, and after them these.
enum class activity : u8 {
  kernel = categories.size(),
  covered,
  missed,
  unrelated,
  timer,
  transfer
};
inline constexpr std::size_t activity_count = static_cast<std::size_t>(activity::transfer) + 1;

// One thing, or several neighbours that were too short to keep apart.
struct stretch {
  interval when;
  u64 count = 1;
  std::array<nanos, activity_count> held{};
  nanos longest{};
  u32 longest_id = 0;
  std::string name;  // of the longest
};

struct lane_view {
  std::string name;
  bool on_host = false;
  std::vector<stretch> stretches;
};

struct timeline_view {
  interval window;
  std::vector<lane_view> lanes;
  std::size_t lanes_left_out = 0;
};

struct kernel_durations {
  std::string name;
  std::vector<nanos> durations;  // the first call's is left out
  u64 one_in = 1;                // so many calls for each of them
};

struct run_pictures {
  timeline_view whole;
  std::optional<timeline_view> gpu_part;      // if the GPU's work takes up little of the whole
  std::vector<timeline_view> close_ups;       // of the first few timers, in their order
  std::vector<kernel_durations> kernels;      // the most costly of those that ran often
  std::optional<timeline_view> typical_step;  // its last lane is the critical path
  std::map<file_and_line, std::string> source;
};

run_pictures picture_run(const run_index& run, const run_tables& tables,
                         const std::vector<timer>& timers, const std::vector<loop_summary>& loops);

}  // namespace kerntime
