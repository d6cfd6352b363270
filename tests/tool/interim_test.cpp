// What -o leaves while the program runs, and when kerntime is killed.
#include <nlohmann/json.hpp>

#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

class Interim : public ::testing::Test, protected workspace {
 protected:
  // Runs a wrong timer, waits for it to end, and leaves kerntime running as $pid.
  outcome beside_a_run(const std::string& then) {
    return shell(R"(set -m
        kerntime run -o run.kerntime sh -c 'hazards mpi_throws; touch timed; exec sleep 60' &>log &
        pid=$!; until [ -e timed ]; do sleep 0.01; done
        )" + then);
  }

  void expect_the_run_so_far(const char* file) {
    const summary run = summarise(open_recording(*this / file));
    EXPECT_FALSE(run.complete);
    ASSERT_EQ(run.notices.size(), 1U) << text_report(run);
    EXPECT_EQ(run.notices[0].kind, "unfinished");
    EXPECT_TRUE(timer_printing(run, "save took").is_wrong());
  }

  const std::string wait_for_a_save =
      "until kerntime report run.kerntime 2>&1 | grep -q 'save took'; do sleep 0.05; done\n";
};

TEST_F(Interim, TheFileCanBeReadWhileTheProgramRuns) {
  const outcome ran = beside_a_run(wait_for_a_save + R"(cp run.kerntime early
      kerntime report --format json early; kill $pid; wait $pid)");
  expect_the_run_so_far("early");
  EXPECT_TRUE(nlohmann::json::parse(ran.out).at("exit_code").is_null());
  EXPECT_FALSE(read_whole(open_recording(*this / "run.kerntime")).recorded.run.unfinished);
}

TEST_F(Interim, KillingKerntimeLosesAtMostTheLastSecond) {
  beside_a_run("sleep 1; kill -KILL $pid; wait $pid");
  expect_the_run_so_far("run.kerntime");
}

TEST_F(Interim, TheFileOnlyGrowsAndHoldsNoOtherOutput) {
  const outcome ran = shell(R"(set -m
      kerntime run -o run.kerntime sh -c 'host_timers secrets; touch timed; exec sleep 60' &>log &
      until [ -e timed ]; do sleep 0.01; done; sleep 1; cp run.kerntime early; sleep 0.5
      kill -KILL -$!; wait $!; cmp early run.kerntime)");
  EXPECT_TRUE(mentions(ran.err, "EOF on early"));
  const stored_run stored = open_recording(*this / "run.kerntime");
  EXPECT_FALSE(summarise(stored).timers.at(0).printed.empty());
  EXPECT_FALSE(contains(joined(stored.recorded().strings, " "), "hunter2"));
}

TEST_F(Interim, TheNextRunClearsWhatAKilledGroupLeft) {
  const outcome ran = beside_a_run(wait_for_a_save + R"(kill -KILL -$pid; wait $pid; sleep 0.2
      cp run.kerntime left; ls $TMPDIR | grep -c spool
      kerntime run -o run.kerntime true; ls $TMPDIR | grep -c spool)");
  expect_the_run_so_far("left");
  EXPECT_EQ(ran.out, "1\n0\n");
}

TEST_F(Interim, OnlyADeadWritersTemporaryFileIsRemoved) {
  const std::string path = *this / "run.kerntime";
  output live(path);
  shell("for file in .kerntime-*; do touch $file.dead; done");
  output::check(path);
  live.commit();
  EXPECT_EQ(shell("ls -A").out, "run.kerntime\n");
}

TEST_F(Interim, AProgramThatCannotStartLeavesTheOldFile) {
  EXPECT_EQ(
      shell("echo old >run.kerntime; kerntime run -o run.kerntime ./absent; cat run.kerntime").out,
      "old\n");
}

}  // namespace
}  // namespace kerntime::testing
