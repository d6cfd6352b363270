#pragma once

#include <map>

#include "compare/commands/trials.hpp"
#include "compare/saved/difference.hpp"
#include "session/record.hpp"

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
  bool allow_incomplete = false;
};

// The verdict of --fail-on, which passes only on timers that were all seen and judged.
class timer_gate {
 public:
  explicit timer_gate(const report_choices& choices) : choices_(choices) {}

  // `where` names the file or rank, if there are several.
  void add(std::size_t wrong_timers, const std::vector<std::string>& gaps,
           const std::string& where);
  bool failed() const { return any_wrong_ || !gaps_.empty(); }
  // For standard error. Empty unless it failed only for what was not seen.
  std::string explanation() const;

 private:
  const report_choices& choices_;
  bool any_wrong_ = false;
  std::vector<std::string> gaps_;
};

struct run_options {
  record_request request;
  std::string output;
  report_choices report;
  bool of_parent = false;  // for kerntime.record(); the command is only its name
};

struct report_options {
  std::vector<std::string> files;
  std::string output;
  report_choices report;
};

struct compare_options {
  compare_plan plan;
  std::map<std::string, std::string> exports;  // by format; an empty name is none
};

struct diff_request {
  std::string old_file, new_file;
  diff_options how;
  std::string format = "text";
  std::string output;
  bool all = false;
};

int run(run_options options);
int report(const report_options& options);
int compare(const compare_options& options);
int diff(const diff_request& request);
int clocks(const std::string& format);
int calibrate();  // for calibrate_on(), and not for users

// Throws if writing the report would replace one of the files that it is about.
void check_spares_inputs(const std::string& output, const std::vector<std::string>& inputs);

}  // namespace kerntime::cli
