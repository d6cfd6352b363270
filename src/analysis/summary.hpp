#pragma once

#include "analysis/accounts.hpp"
#include "analysis/notices.hpp"
#include "analysis/tables.hpp"
#include "analysis/timeline_view.hpp"

namespace kerntime {

struct advice {
  std::string kind;
  nanos at_stake{};
  std::string message;
};

// Everything that a report on a recording says.
struct summary {
  std::vector<std::string> command;
  run_row run;
  bool complete = true;
  bool used_cuda = false;
  std::size_t cuda_threads = 0;
  u32 driver_version = 0;
  u32 cupti_version = 0;
  std::optional<job_place> place;
  std::vector<notice> notices;
  std::vector<timer> timers;
  accounts time;
  std::vector<thread_account> threads;
  std::vector<device_summary> devices;
  std::vector<kernel_summary> kernels;
  std::vector<copy_summary> copies;
  std::vector<migration_summary> migrations;
  std::vector<call_summary> calls;
  std::vector<range_summary> ranges;
  std::vector<advice> suggestions;  // most time at stake first
  tally all_kernels;
  tally all_copies;
  std::optional<run_pictures> pictures;

  std::size_t wrong_timers() const {
    return static_cast<std::size_t>(std::ranges::count_if(timers, &timer::is_wrong));
  }
};

summary summarise(const recording& recorded, bool each_thread = false, bool with_pictures = false);

// Only what is material. The rest of the summary must be filled in.
std::vector<advice> find_advice(const run_index& run, const summary& so_far);

}  // namespace kerntime
