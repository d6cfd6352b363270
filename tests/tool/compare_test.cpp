// `kerntime compare`, on real commands.
#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "compare/commands/comparison.hpp"
#include "results/json_file.hpp"
#include "support/gpu.hpp"

namespace kerntime::testing {
namespace {

class Compare : public ::testing::Test, protected workspace {
 protected:
  comparison saved(const std::string& arguments, int status = 0) {
    ran_ = shell("kerntime compare --export-json r.json " + arguments);
    EXPECT_EQ(ran_.status, status) << ran_.out << ran_.err;
    EXPECT_FALSE(left_a_spool());
    return comparison_from_json(read_json(*this / "r.json"), "r.json");
  }

  outcome ran_;
};

TEST_F(Compare, GivesTheSpeedUpAndSavesIt) {
  const comparison found =
      saved("-r 5 -n slow -n quick -p 'echo >>log' 'sleep 0.2' 'sleep 0.01; echo noise'");
  EXPECT_GT(found.commands.at(1).speedup.value, 2);
  EXPECT_GE(found.commands[0].time.median, 200ms);
  EXPECT_EQ(found.commands[1].speedup_without_startup, 0);
  EXPECT_TRUE(ran_.out.starts_with("kerntime: quick against slow: ")) << ran_.out;
  EXPECT_FALSE(contains(ran_.out + ran_.err, "noise"));
  EXPECT_EQ(shell("wc -l <log").out, "14\n");  // a warm-up, five runs and a recording of each
  EXPECT_EQ(shell("kerntime report r.json").out, ran_.out);
  EXPECT_EQ(shell("kerntime diff --fail-above 1% r.json r.json").status, 0);
}

TEST_F(Compare, OneCommandShowsItsSpreadAndWhatTracingCosts) {
  const comparison found = saved("-r 4 one_timer");
  EXPECT_EQ(found.commands.at(0).recorded.wall.samples.size(), 7U);
  EXPECT_TRUE(mentions(ran_.out, "share of spread"));
  EXPECT_TRUE(mentions(ran_.out, "Tracing "));
}

TEST_F(Compare, AFailingCommandStopsItWithThatRunsOutput) {
  const outcome failed = shell(
      R"(kerntime compare --export-json r.json true 'echo >>n; [ $(wc -l <n) -lt 3 ] || { printf "bad \033[2J luck\n" >&2; exit 7; }')");
  EXPECT_EQ(failed.status, 1);
  EXPECT_TRUE(mentions(failed.err, "ended with status 7"));
  EXPECT_TRUE(mentions(failed.err, "\n  bad \\x1b[2J luck\n"));
  EXPECT_FALSE(fs::exists(*this / "r.json"));
  EXPECT_TRUE(mentions(shell("kerntime compare ./absent").err, "not found"));
  EXPECT_EQ(saved("-i -r 2 false").commands.at(0).failures, 2U);
  EXPECT_EQ(shell("kerntime compare -r 2 -n false --export-json old.json 'sleep 0.01'; kerntime "
                  "diff --fail-above 2% old.json r.json")
                .status,
            1);
}

TEST_F(Compare, ChecksOutputs) {
  EXPECT_TRUE(saved("-r 1 --check-output 'seq 300000' 'seq 1 300000'").outputs_checked);
  EXPECT_TRUE(mentions(saved("--check-output 'seq 300000' 'seq 299999'", 1).commands.at(1).mismatch,
                       "\"300000\""));
}

TEST_F(Compare, CopesWithBareScriptsAndWhatTheyLeaveRunning) {
  write_file(*this / "script", "sleep 20 &\nhead -c 5000000 /dev/zero\n");
  fs::permissions(*this / "script", fs::perms::owner_all);
  EXPECT_LT(saved("-r 1 -w 0 --no-record ./script").commands.at(0).time.median, 10s);
}

TEST_F(Compare, CtrlCKeepsTheRunsSoFar) {
  const comparison found = saved(
      "-r 50 'echo >>n; [ $(wc -l <n) -lt 6 ] || { kill $PPID; kill $PPID; exec sleep 200; }'",
      130);
  EXPECT_EQ(found.commands.at(0).time.samples.size(), 4U);
}

TEST_F(Compare, RefusesBadFlagsBeforeRunning) {
  for (const char* flags : {"--runs 0", "--runs -1", "--precision 2", "--time-limit soon",
                            "-m 9 -M 3", "-r 3 -m 3", "-p a -p b", "-n a -n b", "--check-output",
                            "--tolerance 0.1", "''", "--export-json no/r.json"}) {
    EXPECT_EQ(shell(text("kerntime compare {} 'touch ran'", flags)).status, 2) << flags;
    EXPECT_FALSE(fs::exists(*this / "ran")) << flags;
  }
}

TEST_F(Compare, EveryCommandHasHelpWithExamples) {
  for (const char* command : {"", "run", "report", "compare", "diff", "clocks"})
    EXPECT_TRUE(mentions(shell(text("kerntime {} --help", command)).out, "Examples:\n  kerntime "));
}

class GpuCompare : public Compare {
 protected:
  void SetUp() override { KERNTIME_NEEDS_GPU(); }
};

TEST_F(GpuCompare, EstimatesMatchAKnownProgram) {
  // The second spends 700 ms on the host and 200 ms waiting, for kernels of 300 ms.
  const comparison found = saved("-r 3 'sleep 0.9' 'basic_timers planted_ledger'");
  EXPECT_LT(found.commands.at(1).speedup.value, 0.95);
  EXPECT_NEAR(found.commands[1].speedup_without_startup, 1, 0.04);
  EXPECT_NEAR(found.commands[1].ratio_to_kernel_time, 3, 0.05);
  EXPECT_TRUE(mentions(ran_.out, "Do not quote that"));
}

}  // namespace
}  // namespace kerntime::testing
