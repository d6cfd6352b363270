#pragma once

#include <string>
#include <vector>

#include "collect/spool_folder.hpp"

// Each command takes parsed options and returns its exit status.
namespace kerntime::cli {

namespace status {
inline constexpr int fine = 0;
inline constexpr int gate_failed = 1;
inline constexpr int bad_input = 2;
inline constexpr int run_failed = 125;
inline constexpr int cannot_run = 126;
inline constexpr int not_found = 127;
}  // namespace status

// What both `run` and `report` can be asked about the report.
struct report_choices {
  std::string format = "text";
  std::string fail_on;
  bool threads = false;
  bool launches = false;
  bool all = false;
};

struct run_options {
  std::vector<std::string> command;
  std::string output;
  recorder_settings recorder;
  report_choices report;
};

struct report_options {
  std::vector<std::string> files;
  std::string output;
  report_choices report;
};

int run(const run_options& options);
int report(const report_options& options);
int clocks(const std::string& format);

}  // namespace kerntime::cli
