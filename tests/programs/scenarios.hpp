#pragma once

#include <map>
#include <string>

#define SCENARIO(function) \
  { #function, function }

// Runs the scenario that the command line names.
inline int run_scenario(int argc, char** argv, const std::map<std::string, void (*)()>& scenarios) {
  const auto found = argc == 2 ? scenarios.find(argv[1]) : scenarios.end();
  if (found == scenarios.end()) return 2;
  found->second();
  return 0;
}
