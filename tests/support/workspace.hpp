#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "base/strings.hpp"
#include "support/whole_run.hpp"

// Skips the test without a tool that it needs, or fails it if KERNTIME_REQUIRE_TOOLS is set.
#define KERNTIME_NEEDS_TOOL(name)                                                     \
  if (kerntime::testing::workspace().shell("command -v " name).status != 0) {         \
    ASSERT_EQ(std::getenv("KERNTIME_REQUIRE_TOOLS"), nullptr) << "there is no " name; \
    GTEST_SKIP() << "there is no " name;                                              \
  }

namespace kerntime::testing {

namespace fs = std::filesystem;

fs::path build_folder();
// The checkout, or the working folder where the tests have been carried to another machine.
fs::path source_folder();

std::string read_file(const fs::path& path);
void write_file(const fs::path& path, std::string_view bytes);

struct outcome {
  int status;  // as a shell reports it
  std::string out;
  std::string err;
};

// An empty folder for one test, in which to run commands with the built programs on the PATH.
class workspace {
 public:
  workspace();
  workspace(const workspace&) = delete;
  workspace& operator=(const workspace&) = delete;
  ~workspace();

  fs::path operator/(const std::string& name) const { return root_ / "work" / name; }
  outcome shell(const std::string& script) const;
  // Runs `kerntime run -o run.kerntime ARGUMENTS`, and analyses the file.
  summary record(const std::string& arguments, const std::string& environment = "") const;
  // The system's, and those that CI has fetched.
  std::vector<std::string> pythons() const;
  bool left_a_spool() const { return shell("ls -d $TMPDIR/kerntime-*").status == 0; }

 private:
  fs::path root_;
};

double ms(nanos time);
bool has_notice(const summary& run, std::string_view kind);
bool has_advice(const summary& run, std::string_view kind);
// The kinds of all findings of that severity, sorted, without repeats, joined by commas.
std::string findings(const summary& run, severity level = severity::wrong);
// These throw if there is none.
const timer& timer_printing(const summary& run, std::string_view words);
const kernel_summary& kernel_named(const summary& run, std::string_view name);
std::string text_report(const summary& run);

// For the message of the error that `action` throws, or "" if it throws none.
std::string error_of(const std::function<void()>& action);

// Prints both sides on failure.
::testing::AssertionResult mentions(const std::string& whole, std::string_view part);

}  // namespace kerntime::testing
