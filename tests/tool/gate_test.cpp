// Gates pass only on what they saw.
#include "base/format.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

class Gate : public ::testing::Test, protected workspace {
 protected:
  // `command` has {} where the flag may go.
  void expect_lack(const std::string& command, std::string_view cause) {
    const auto with = [&](const char* flag) {
      return shell(std::string(command).replace(command.find("{}"), 2, flag));
    };
    const outcome strict = with("");
    EXPECT_EQ(strict.status, 1) << command << "\n" << strict.err;
    std::string words = strict.out + strict.err;
    std::ranges::replace(words, '\n', ' ');
    words.erase(std::unique(words.begin(), words.end(),
                            [](char a, char b) { return a == ' ' && b == ' '; }),
                words.end());
    EXPECT_TRUE(mentions(words, cause));
    EXPECT_TRUE(mentions(words, "--allow-incomplete"));
    EXPECT_EQ(with("--allow-incomplete").status, 0) << command;
  }
};

TEST_F(Gate, AProgramThatFoundNoGpuHasNotBeenChecked) {
  if (!std::filesystem::exists(build_folder() / "examples/naive_timer"))
    GTEST_SKIP() << "it needs the toolkit";
  shell("CUDA_VISIBLE_DEVICES= kerntime run -o none $B/examples/naive_timer");
  expect_lack("kerntime report --fail-on wrong {} none", "No GPU work was recorded");
}

TEST_F(Gate, ACutFileFailsBothGates) {
  shell("cp $S/tests/recordings/workloads.busy_launches.kerntime whole; head -c 20000 whole >cut");
  EXPECT_EQ(shell("kerntime report --fail-on wrong whole").status, 0);
  EXPECT_EQ(shell("kerntime report cut && kerntime diff whole cut").status, 0);
  expect_lack("kerntime report --fail-on wrong {} cut", "The file is truncated");
  expect_lack("kerntime diff --fail-above 500% {} whole cut", "The file is truncated");
  expect_lack("kerntime diff --fail-above 50000% {} cut whole", "The file is truncated");
}

TEST_F(Gate, EachKindOfLossFailsWithItsCause) {
  expect_lack("kerntime run --fail-on wrong {} --spool-limit 300kB behaviours reads_for_ever",
              "at the spool's limit");
  expect_lack("KERNTIME_CUPTI=/none kerntime run --fail-on wrong {} behaviours starts_cuda",
              "CUPTI");
  expect_lack("kerntime report --fail-on wrong {} $S/tests/recordings/faults.killed.kerntime",
              "SIGKILL");
  expect_lack("kerntime report --fail-on wrong {} $S/tests/recordings/other_profiler.kerntime",
              "another profiler");
}

TEST_F(Gate, AMissingRankFails) {
  shell(
      "for r in 0 2; do PMI_JOBID=1 SLURM_JOB_ID=1 PMI_RANK=$r PMI_SIZE=3 kerntime run -o "
      "%r.kerntime true; done");
  expect_lack("kerntime report --fail-on wrong {} *.kerntime", "no recording of rank 1");
}

TEST_F(Gate, AScriptWhoseLaterTimersWentUnseenFails) {
  KERNTIME_NEEDS_TOOL("python3");
  expect_lack(
      "kerntime run --fail-on wrong {} python3 -c 'import time\nfor _ in range(150000): "
      "time.time()'",
      "any timer after that is not seen");
}

TEST_F(Gate, WhatWentUnfollowedFails) {
  expect_lack("kerntime run --fail-on wrong {} hazards recurses", "reads were not followed");
  expect_lack("kerntime run --fail-on wrong {} env -i $B/tests/programs/one_timer",
              "end was not seen");
  expect_lack("kerntime run --fail-on wrong {} sh -c 'behaviours three_naps >log 2>&1 & sleep 0.1'",
              "still running");
}

TEST_F(Gate, AChildThatTimesAfterTheEndIsAGapAndLeavesNoText) {
  write_file(*this / "late",
             "touch ready; sleep 0.1; for i in 1 2 3; do echo secret $EPOCHREALTIME; done");
  expect_lack(
      "rm -f ready; kerntime run -o run.kerntime --fail-on wrong {} sh -c 'bash late >log & until "
      "[ -e ready ]; do :; done'",
      "still running");
  EXPECT_FALSE(contains(
      joined(read_whole(open_recording(*this / "run.kerntime")).recorded.strings, " "), "secret"));
}

TEST_F(Gate, ARawExitIsNoExec) {
  EXPECT_EQ(shell("kerntime run --fail-on wrong hazards exits_by_system_call").status, 0);
}

TEST_F(Gate, AHelperThatLeavesWithTheProgramIsNoGap) {
  KERNTIME_NEEDS_TOOL("python3");
  const outcome ran = shell(R"(kerntime run --fail-on wrong python3 -c 'if 1:
      import multiprocessing
      with multiprocessing.get_context("spawn").Pool(2) as pool: pool.map(abs, range(9))')");
  EXPECT_EQ(ran.status, 0) << ran.err;
}

TEST_F(Gate, AnAbsentRowFailsWhereItsToolOmitsFailures) {
  const std::string a = R"({"command": "a", "times": [1, 1]})";
  write_file(*this / "old", R"({"results": [{"command": "b", "times": [1, 1]}, )" + a + "]}");
  write_file(*this / "new", R"({"results": [)" + a + "]}");
  expect_lack("kerntime diff --fail-above 2% {} old new", "saves no row for what failed");
  EXPECT_EQ(shell("kerntime diff --fail-above 2% new old").status, 0);
}

TEST_F(Gate, WhatWasLeftOutOnPurposeIsNotMissing) {
  for (const char* flags : {"--delay 400ms --duration 400ms", "--no-watch-output"})
    EXPECT_EQ(shell(text("kerntime run --fail-on wrong {} behaviours three_naps", flags)).status,
              0);
  EXPECT_EQ(
      shell("w=$S/tests/recordings/window.kerntime; kerntime diff --fail-above 2% $w $w").status,
      0);
}

TEST_F(Gate, AcceptingGapsDoesNotExcuseAWrongTimer) {
  EXPECT_EQ(shell("kerntime report --fail-on wrong --allow-incomplete "
                  "$S/tests/recordings/naive_timer.kerntime")
                .status,
            1);
}

TEST_F(Gate, ARowThatLostItsTimeFails) {
  const auto save = [&](const char* file, const char* second_row) {
    write_file(*this / file,
               text(R"({{"benchmarks": [{{"name": "a", "real_time": 1, "time_unit": "ms"}},
        {{"name": "b", "time_unit": "ms", {}}}]}})",
                    second_row));
  };
  save("old", R"("real_time": 2)");
  save("nan", R"("real_time": NaN)");
  save("skipped", R"("skipped": true, "skip_message": "needs a GPU")");
  expect_lack("kerntime diff --fail-above 2% {} old nan", "'b' has no time in 'nan'");
  expect_lack("kerntime diff --fail-above 2% {} old skipped", "needs a GPU");
  EXPECT_EQ(shell("kerntime diff --fail-above 2% skipped skipped").status, 0);
}

}  // namespace
}  // namespace kerntime::testing
