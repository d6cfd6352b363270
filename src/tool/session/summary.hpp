#pragma once

#include "analysis/notices.hpp"
#include "analysis/program_steps.hpp"
#include "session/timeline_view.hpp"

namespace kerntime {

// Everything that a report on a recording says.
struct summary : run_tables, step_findings {
  std::vector<std::string> command;
  run_row run;
  tracing_costs costs;
  bool complete = true;
  bool used_cuda = false;
  bool launches_graphs = false;
  std::size_t cuda_threads = 0;
  u32 driver_version = 0;
  u32 cupti_version = 0;
  std::optional<job_place> place;
  std::vector<notice> notices;
  std::vector<timer> timers;
  std::vector<file_and_line> unpaired_reads;  // lines that read a clock, but are in no timer
  std::optional<run_pictures> pictures;

  // It is a light recording, and not one that was traced throughout after all.
  bool has_untraced_launches() const {
    return std::ranges::count(notices, "light", &notice::kind) > 0;
  }
  std::size_t wrong_timers() const {
    return static_cast<std::size_t>(std::ranges::count_if(timers, &timer::is_wrong));
  }
};

summary summarise(const slice_cursor& slices, bool each_thread = false, bool with_pictures = false);

inline summary summarise(const stored_run& stored, bool each_thread = false,
                         bool with_pictures = false) {
  return summarise(slice_cursor(stored), each_thread, with_pictures);
}

}  // namespace kerntime
