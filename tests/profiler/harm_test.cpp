// The rules of docs/inside-the-program.md.
#include "base/format.hpp"
#include "support/differential.hpp"

namespace kerntime::testing {
namespace {

class Harm : public ::testing::Test, protected workspace {
 protected:
  summary unchanged(const std::string& scenario, const std::string& prints, int status = 0) {
    const outcome ran = expect_no_difference(*this, "$K hazards " + scenario);
    EXPECT_EQ(ran.status, status);
    EXPECT_TRUE(mentions(ran.out, prints));
    return summarise(open_recording(*this / "recordings/0.kerntime"));
  }

  std::string stored_text() const {
    return joined(read_whole(open_recording(*this / "run.kerntime")).recorded.strings, "\n");
  }
};

TEST_F(Harm, ErrorsStayAsTheyWere) {
  unchanged("keeps_dlerror", "cannot load: 1 libabsent.so: cannot open");
  unchanged("keeps_errno", "changed 0 times");
}

TEST_F(Harm, NoHookWaitsForTheLoader) { unchanged("constructor_waits_for_a_thread", "loaded"); }

TEST_F(Harm, NoForkedChildHangs) { unchanged("forks_beside_threads", "0 of 3000 children failed"); }

TEST_F(Harm, AChildOfARawForkHasItsOwnRecords) {
  EXPECT_EQ(unchanged("forks_without_handlers", "").wrong_timers(), 2U);
}

TEST_F(Harm, HooksFitSmallStacks) { unchanged("small_stacks", "handled 1\nhandled 1\n"); }

TEST_F(Harm, HandlersMayReadClocksAndFork) {
  unchanged("handlers_read_and_fork", "0 children failed");
}

TEST_F(Harm, AThreadIsStillRecordedAfterAJump) {
  const summary run = unchanged("jumps_out_of_reads", "");
  EXPECT_TRUE(run.complete);
  EXPECT_TRUE(timer_printing(run, "save took").is_wrong());
}

TEST_F(Harm, AThreadThatIsLostIsReported) {
  const summary run = unchanged("switches_out_of_reads", "");
  EXPECT_TRUE(!run.complete && has_notice(run, "lost-thread")) << text_report(run);
}

TEST_F(Harm, NoHookAddsACancellationPoint) { unchanged("cancels_threads", "not cancelled"); }

TEST_F(Harm, RecordingNeedsNoDescriptor) {
  const summary run = unchanged("owns_every_descriptor", "0 surprises");
  EXPECT_TRUE(run.complete);
  EXPECT_TRUE(timer_printing(run, "save took").is_wrong());
}

TEST_F(Harm, NoHookCallsAWrapperThatOthersPatch) { unchanged("patches_memory_calls", "patched"); }

TEST_F(Harm, HooksWorkWhileThreadsAndTheProcessEnd) {
  const summary run = unchanged("reads_while_exiting", "", 3);
  EXPECT_TRUE(timer_printing(run, "save took").is_wrong());
}

TEST_F(Harm, AProgramFindsNoLibraryThatItLacks) {
  unchanged("probes_for_libraries", "weak 0\nMPI_Init 0\nMPI_Allreduce 0\ncuptiSubscribe 0\n");
}

TEST_F(Harm, EachPlugInReachesItsOwnMpi) {
  const summary run = unchanged(
      "loads_two_mpis", "sum 7, status 0, same address 1\nsum 21, status 0, same address 1\n");
  EXPECT_GE(run.time.host[category::mpi], 80ms);
}

TEST_F(Harm, MpisOtherNamesAreTimedToo) {
  EXPECT_GE(unchanged("waits_as_fortran_does", "status 0").time.host[category::mpi], 40ms);
}

TEST_F(Harm, AThreadIsStillRecordedAfterMpiThrows) {
  EXPECT_TRUE(timer_printing(unchanged("mpi_throws", "caught 13"), "save took").is_wrong());
}

TEST_F(Harm, ALibraryLoadedByARelativePathKeepsItsLines) {
  shell("mkdir libraries; cp $B/tests/programs/private/libpool.so libraries");
  const summary run = record("hazards loads_by_a_relative_path");
  EXPECT_EQ(place_of(timer_printing(run, "nap took")), "pool.cpp:18-20");
}

TEST_F(Harm, AMadeUpReturnAddressIsNotFollowed) { unchanged("in_a_fiber", "fiber ran"); }

TEST_F(Harm, TimersKeepTheirLinesBesideOtherNamespaces) {
  const summary run = record("hazards unloads_a_namespace");
  EXPECT_EQ(place_of(timer_printing(run, "nap took")), "pool.cpp:18-20");
  EXPECT_TRUE(mentions(place_of(timer_printing(run, "save took")), "hazards.cpp:"));
}

TEST_F(Harm, TheProgramsOwnConversionRunsOnce) {
  unchanged("registers_a_conversion", "call 1\ncall 2\n");
}

TEST_F(Harm, EachNvtxDomainHasItsOwnDepth) {
  if (!fs::exists(build_folder() / "tests/programs/domains"))
    GTEST_SKIP() << "built without the CUDA toolkit";
  EXPECT_EQ(shell("kerntime domains").out, "0 0 1 0 1 ");
}

TEST_F(Harm, ALimitOnAddressSpaceDoesNotStopRecording) {
  const summary run = record("sh -c 'hazards forks_beside_threads; ulimit -v 20000; one_timer'");
  EXPECT_TRUE(run.complete) << text_report(run);
  EXPECT_TRUE(timer_printing(run, "slept").judged);
}

TEST_F(Harm, ATinyLimitOnFileSizeSendsTheProgramNoSignal) {
  EXPECT_EQ(shell("(ulimit -f 2; kerntime sh -c 'sleep 0.2; echo lived' 2>/dev/null) | cat").out,
            "lived\n");
}

TEST_F(Harm, TheSpoolLeavesTheDiskToTheProgram) {
  if (shell("unshare -rm true").status != 0) GTEST_SKIP() << "there are no user namespaces";
  const outcome ran = shell(R"(mkdir disk; TMPDIR=$PWD/disk unshare -rm sh -c '
      mount -t tmpfs -o size=16m none disk && kerntime sh -c "
        hazards jumps_out_of_reads; head -c 14000000 /dev/zero >disk/checkpoint"')");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_TRUE(mentions(ran.err, "to leave the program room"));
}

TEST_F(Harm, ADiskThatTheProgramFillsRaisesNoSignal) {
  if (shell("unshare -rm true").status != 0) GTEST_SKIP() << "there are no user namespaces";
  const outcome ran = shell(R"(mkdir disk; TMPDIR=$PWD/disk unshare -rm sh -c '
      mount -t tmpfs -o size=8m none disk && kerntime sh -c "
        cat /dev/zero >disk/all; behaviours reads_for_ever"')");
  EXPECT_EQ(ran.status, 0) << ran.err;
  EXPECT_TRUE(mentions(ran.out, "late took"));
  EXPECT_TRUE(mentions(ran.err, "incomplete recording"));
}

TEST_F(Harm, OnlyThisMachinesAbandonedSpoolsAreRemoved) {
  const outcome ran = shell(R"(
      own=$(kerntime sh -c 'echo $KERNTIME_SPOOL' 2>/dev/null)
      for spool in $own $TMPDIR/kerntime-spool-123abc-XXXXXX; do
        mkdir $spool; touch $spool/records; touch -d '1 hour ago' $spool
      done
      kerntime true; ls $TMPDIR)");
  EXPECT_EQ(ran.out, "kerntime-spool-123abc-XXXXXX\n");
}

TEST_F(Harm, PrintedDataIsNeitherATimerNorStored) {
  KERNTIME_NEEDS_TOOL("python3");
  for (const char* kind : {"runners", "people", "prose"}) {
    const summary run = record(text("python3 -u $S/tests/programs/printing.py {} 3000", kind));
    ASSERT_EQ(run.timers.size(), 2U) << text_report(run);
    EXPECT_EQ(run.timers[0].printed, "");  // the loop's, which prints data in place of its readings
    EXPECT_TRUE(mentions(run.timers[1].printed, "saving took"));
    std::string stored = stored_text();
    stored.erase(stored.find(run.timers[1].printed), run.timers[1].printed.size());
    EXPECT_FALSE(contains_any(stored + "\n", {" s\n", " ms\n"})) << stored;
  }
}

TEST_F(Harm, AFewShortNumbersAreNotTimersEither) {
  KERNTIME_NEEDS_TOOL("python3");
  for (const char* count : {"6", "12", "40"}) {
    const summary run = record(text("python3 -u $S/tests/programs/printing.py short {}", count));
    EXPECT_EQ(run.wrong_timers(), 0U) << text_report(run);
    EXPECT_FALSE(contains(stored_text(), "ran it in")) << stored_text();
  }
}

TEST_F(Harm, EveryOneOfManyNamedTimersIsFound) {
  KERNTIME_NEEDS_TOOL("python3");
  for (const char* python : {"python3", "python3 -u"}) {
    const summary run = record(text("{} $S/tests/programs/printing.py timers 5000", python));
    u64 laps = 0;
    for (const timer& t : run.timers) laps += t.count;
    EXPECT_GE(laps, 4990U);
    EXPECT_EQ(run.wrong_timers(), 0U);
  }
}

TEST_F(Harm, CtrlCAfterTheProgramEndsStopsKerntimeAndKeepsTheRecording) {
  KERNTIME_NEEDS_TOOL("python3");
  const outcome ran = shell(R"(set -m
      kerntime run -o run.kerntime sh -c 'for i in 1 2 3 4 5 6; do
        python3 $S/tests/programs/printing.py timers 20000; done; touch ended' >/dev/null &
      until [ -e ended ] && ! ls -d $TMPDIR/kerntime-* &>/dev/null; do sleep 0.01; done
      sleep 0.02; kill -INT $!; wait $!)");
  EXPECT_EQ(ran.status, 130);
  EXPECT_TRUE(mentions(ran.err, "interrupted. The recording is in run.kerntime"));
  EXPECT_TRUE(has_notice(summarise(open_recording(*this / "run.kerntime")), "unsearched-output"));
}

}  // namespace
}  // namespace kerntime::testing
