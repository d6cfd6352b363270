// `kerntime report` on real recordings.
#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

using nlohmann::json;

class Report : public ::testing::Test, protected workspace {
 protected:
  json as_json(const std::string& arguments) {
    return json::parse(shell("kerntime report --format json " + arguments).out);
  }
};

TEST_F(Report, HasTheKeysThatScriptsRelyOn) {
  const json run = as_json("$S/examples/recordings/naive_timer.kerntime");
  EXPECT_EQ(run.at("schema"), "kerntime.run/1");
  EXPECT_EQ(run.at("command").size(), 1U);
  EXPECT_EQ(run.at("exit_code"), 0);
  EXPECT_EQ(run.at("complete"), true);

  std::string names;
  std::int64_t total = 0;
  for (const json& line : run.at("ledger")) {
    names += line.at("name").get<std::string>() + " ";
    total += line.at("duration_ns").get<std::int64_t>();
  }
  EXPECT_EQ(names,
            "host-code cuda-startup module-load allocation launch kernel-wait copy other-cuda "
            "recorder exit ");
  EXPECT_EQ(run.at("wall_ns"), total);

  const json& kernel = run.at("kernels").at(0);
  const json& timer = run.at("timers").at(0);
  EXPECT_EQ(kernel.at("name"), "square");
  EXPECT_EQ(kernel.at("calls"), 1);
  EXPECT_EQ(timer.at("kernel_ns"), kernel.at("total_ns"));
  EXPECT_EQ(timer.at("clock"), "std::chrono");
  EXPECT_EQ(timer.at("count"), 1);
  EXPECT_TRUE(mentions(timer.at("start").at("file"), "naive_timer.cu"));
  EXPECT_EQ(timer.at("stop").at("line"), timer.at("start").at("line").get<int>() + 2);
  EXPECT_EQ(timer.at("printed"),
            text("kernel time: {:.6f} ms", timer.at("reading_ns").get<double>() / 1e6));
  EXPECT_EQ(timer.at("findings").at(0).at("kind"), "unwaited-work");
  EXPECT_EQ(timer.at("findings").at(0).at("severity"), "wrong");
  EXPECT_TRUE(mentions(timer.at("findings").at(0).at("message"), "cudaDeviceSynchronize"));
}

TEST_F(Report, ListsEveryLaunchAndThreadOnRequest) {
  const json run = as_json("--launches --threads $S/tests/recordings/workloads.threads.kerntime");
  EXPECT_EQ(run.at("launches").size(), 42U);
  EXPECT_EQ(run.at("threads").size(), 5U);
  EXPECT_EQ(shell("kerntime report --launches $S/tests/recordings/workloads.threads.kerntime | "
                  "grep -c 'spin<<<1, 1>>>'")
                .out,
            "41\n");
}

TEST_F(Report, EveryRecordingFitsTheTerminal) {
  const outcome all =
      shell("kerntime report --threads --all $S/tests/recordings/*.kerntime | grep -v '^==>'");
  std::istringstream lines(all.out);
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    ASSERT_LE(display_width(line), 80U) << line;
    ASSERT_EQ(terminal_text(line), line);
  }
  EXPECT_GT(count, 2000) << all.err;
}

TEST_F(Report, TheUsersTextStaysText) {
  const std::string file = "$S/tests/recordings/workloads.ranges.kerntime";
  EXPECT_TRUE(mentions(shell("kerntime report " + file).out, R"(outer \x1b[31m"red"\xff)"));
  EXPECT_EQ(as_json(file).at("ranges").at(0).at("name"), "outer \x1b[31m\"red\"\ufffd");
  EXPECT_TRUE(mentions(shell("kerntime report $'no\\e[2Jfile'").err, "no\\x1b[2Jfile"));
}

TEST_F(Report, SeveralFilesMakeAJsonArray) {
  EXPECT_EQ(as_json("$S/tests/recordings/workloads.{graphs,ranges}.kerntime").size(), 2U);
}

TEST_F(Report, BadInputExits2AndSparesTheOutput) {
  const outcome refused =
      shell("echo old >kept; echo 'not one' >a.kerntime; kerntime report a.kerntime -o kept");
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(mentions(refused.err, "'a.kerntime' is not a kerntime recording"));
  EXPECT_EQ(read_file(*this / "kept"), "old\n");
  EXPECT_TRUE(mentions(shell("kerntime report a.kerntime -o ./a.kerntime").err,
                       "would replace 'a.kerntime'"));
  for (const char* usage : {"", "report", "report --format yaml a.kerntime"})
    EXPECT_EQ(shell(text("kerntime {}", usage)).status, 2);
}

TEST_F(Report, AFullDiskSparesTheOutput) {
  const outcome full = shell(
      "echo old >kept; ulimit -f 1; kerntime report --all $S/tests/recordings/train.kerntime -o "
      "kept");
  EXPECT_EQ(full.status, 2);
  EXPECT_TRUE(mentions(full.err, "Free some space"));
  EXPECT_EQ(shell("ls -A; cat kept").out, "kept\nold\n");
}

TEST_F(Report, ADescriptorsNameIsWrittenToAndNotReplaced) {
  for (const char* name : {"/dev/stdout", "/dev/fd/1", "link"}) {
    shell(std::string("ln -sf /dev/stdout link; echo earlier >log; { kerntime report "
                      "$S/tests/recordings/naive_timer.kerntime -o ") +
          name + "; echo later; } >>log");
    const std::string log = read_file(*this / "log");
    EXPECT_TRUE(log.starts_with("earlier\nkerntime: ") && log.ends_with("\nlater\n")) << log;
  }
}

TEST_F(Report, ANewFileFollowsTheUmaskWithoutChangingIt) {
  EXPECT_EQ(
      shell("umask 027; kerntime report $S/tests/recordings/square.json -o a; stat -c %a a").out,
      "640\n");
  EXPECT_EQ(shell("nm $B/lib/libkerntime.a | grep -cw umask").out, "0\n");
}

}  // namespace
}  // namespace kerntime::testing
