#pragma once

#include <map>

#include "measure/context.hpp"

namespace kerntime {

struct suite_options {
  sampling how;
  std::vector<std::string> filters;
  std::vector<std::string> axes;  // NAME=VALUE,…
  std::string devices;
  std::map<std::string, std::string> files;  // by format; "-" is standard output
  unsigned processes = 1;
  bool list = false;
  bool help = false;
  bool quiet = false;
};

// One call of a benchmark function.
struct planned_case {
  const detail::benchmark* benchmark;
  std::vector<std::string> values;

  result described() const;
};

// These throw on a mistake.
suite_options parse_options(const std::vector<std::string>& words);
std::vector<planned_case> plan_cases(const std::vector<detail::benchmark>& benchmarks,
                                     const suite_options& options);
std::vector<int> choose_devices(const std::string& wanted, int available);

extern const char* const suite_help;

}  // namespace kerntime
