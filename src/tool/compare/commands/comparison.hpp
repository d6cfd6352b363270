#pragma once

#include <nlohmann/json_fwd.hpp>

#include "kerntime/results.hpp"

// What `kerntime compare` found. docs/compare.md lists the saved keys.
namespace kerntime {

// One ledger line, over a command's recorded runs.
struct recorded_line {
  std::string name;
  duration median{}, least{}, most{};
  double share_of_spread = 0;  // of the runs' variance
};

// From recorded runs, which are slower than the timed ones.
struct recorded_account {
  std::string problem;  // why there is none, or why it cannot be relied on
  bool used_cuda = false;
  estimate wall;
  factor tracing;  // above 1 is how many times slower a recorded run is
  duration startup_and_exit{};
  duration without_startup{};
  duration kernel_time{};
  std::vector<recorded_line> ledger;  // the largest first
  unsigned timers = 0;
  unsigned wrong_timers = 0;
};

struct command_result {
  std::string name;
  std::string command;
  estimate time;
  duration first_run{};
  duration cpu_time{};       // the mean, over all threads and children
  duration shell_startup{};  // taken off each run, if it needs a shell
  unsigned failures = 0;
  std::string mismatch;
  // Against the first command. The estimates are 0 where there is none.
  factor speedup;
  double speedup_without_startup = 0;
  double ratio_to_kernel_time = 0;
  recorded_account recorded;
};

enum class stop_reason { precision, time_limit, runs, interrupted, mismatch };

struct comparison {
  std::string written_by;
  std::string cpu;
  std::string gpu;
  unsigned warmup = 0;
  double precision = 0;
  duration time_limit{};
  stop_reason ended = stop_reason::precision;
  bool outputs_checked = false;
  std::vector<command_result> commands;
};

std::string to_json(const comparison& compared);
bool is_comparison(const nlohmann::json& all);
comparison comparison_from_json(const nlohmann::json& all, const std::string& file);

}  // namespace kerntime
