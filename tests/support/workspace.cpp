#include "support/workspace.hpp"

#include <sys/wait.h>

#include <fstream>
#include <set>

#include "base/error.hpp"
#include "base/format.hpp"
#include "render/text_renderer.hpp"
#include "report/run/run_document.hpp"

namespace kerntime::testing {

fs::path build_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

fs::path source_folder() {
  return fs::exists(KERNTIME_SOURCE_DIR) ? fs::path(KERNTIME_SOURCE_DIR) : fs::current_path();
}

std::string read_file(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

void write_file(const fs::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

workspace::workspace() {
  std::string name = fs::temp_directory_path() / "kerntime-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("no temporary folder");
  root_ = name;
  fs::create_directory(root_ / "work");
  fs::create_directory(root_ / "tmp");
}

workspace::~workspace() { fs::remove_all(root_); }

outcome workspace::shell(const std::string& script) const {
  write_file(root_ / "script",
             text("export B='{0}' S='{1}' "
                  "TMPDIR='{2}/tmp'\nPATH=\"$B/bin:$B/tests/programs:$PATH:$B/examples:$B/tests/"
                  "loops\"\ncd "
                  "'{2}/work'\n{3}\n",
                  build_folder().string(), source_folder().string(), root_.string(), script));
  const int status = std::system(
      text("timeout -s KILL 100 bash '{0}/script' >'{0}/out' 2>'{0}/err' </dev/null; exit $?",
           root_.string())
          .c_str());
  return {WEXITSTATUS(status), read_file(root_ / "out"), read_file(root_ / "err")};
}

std::vector<std::string> workspace::pythons() const {
  std::istringstream paths(shell("command -v python3; ls $S/.deps/python*/bin/python3").out);
  return {std::istream_iterator<std::string>(paths), {}};
}

summary workspace::record(const std::string& arguments, const std::string& environment) const {
  fs::remove(*this / "run.kerntime");
  const outcome ran = shell(text("{} kerntime run -o run.kerntime {}", environment, arguments));
  summary run = summarise(open_recording(*this / "run.kerntime"), true);
  EXPECT_EQ(ran.status, static_cast<int>(run.run.exit_code)) << ran.err;
  EXPECT_EQ(run.time.host.total(), run.run.wall);
  EXPECT_FALSE(left_a_spool());
  return run;
}

double ms(nanos time) { return as_double(time) / 1e6; }

bool has_notice(const summary& run, std::string_view kind) {
  return std::ranges::count(run.notices, kind, &notice::kind) > 0;
}

bool has_advice(const summary& run, std::string_view kind) {
  return std::ranges::count(run.suggestions, kind, &advice::kind) > 0;
}

std::string findings(const summary& run, severity level) {
  std::set<std::string> kinds;
  for (const timer& t : run.timers) {
    for (const finding& found : t.findings) {
      if (found.level == level) kinds.insert(found.kind);
    }
  }
  std::string joined;
  for (const std::string& kind : kinds) joined += (joined.empty() ? "" : ",") + kind;
  return joined;
}

const timer& timer_printing(const summary& run, std::string_view words) {
  for (const timer& t : run.timers) {
    if (contains(t.printed, words)) return t;
  }
  throw std::runtime_error(text("no timer printed '{}' in:\n{}", words, text_report(run)));
}

const kernel_summary& kernel_named(const summary& run, std::string_view name) {
  for (const kernel_summary& kernel : run.kernels) {
    if (kernel.name == name) return kernel;
  }
  throw std::runtime_error(text("no kernel '{}' in:\n{}", name, text_report(run)));
}

std::string text_report(const summary& run) {
  std::string report;
  render_text(describe_run(run, {}), false, [&](std::string_view bytes) { report += bytes; });
  return report;
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const error& failure) {
    return failure.what();
  }
  return "";
}

::testing::AssertionResult mentions(const std::string& whole, std::string_view part) {
  if (contains(whole, part)) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "'" << part << "' is not in:\n" << whole;
}

}  // namespace kerntime::testing
