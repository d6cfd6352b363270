#pragma once

#include "base/error.hpp"
#include "compare/commands/comparison.hpp"
#include "compare/commands/executor.hpp"
#include "compare/commands/output_check.hpp"

namespace kerntime {

struct compare_plan {
  std::vector<std::string> commands;
  std::vector<std::string> names;    // for the first few commands
  std::vector<std::string> prepare;  // none, one for all, or one for each
  unsigned warmup = 1;
  unsigned least_runs = 0;  // 0 leaves it to kerntime
  unsigned most_runs = 10'000;
  double precision = 0.01;
  duration time_limit = 10s;  // for each command
  bool ignore_failure = false;
  bool check_output = false;
  output_rules rules;
  bool record = true;
};

class command_failure : public error {
 public:
  command_failure(const std::string& cause, const std::string& remedy, std::string written)
      : error(cause, remedy), tail(std::move(written)) {}

  std::string tail;
};

// How far along it is, from 0 to 1, and what it is doing.
using progress_sink = std::function<void(double, const std::string&)>;

// Times the commands untraced and in turn, then records them. Throws command_failure.
comparison compare_commands(const compare_plan& plan, executor& runner,
                            const progress_sink& progress);

// What the recorded runs of one command say. `untraced` is its timed runs.
recorded_account account_for(const std::vector<summary>& runs, const estimate& untraced);

// Fills in each command's speed-up over the first, and the estimates beside it.
void add_speedups(comparison& compared);

}  // namespace kerntime
