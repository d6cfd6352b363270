// `kerntime run` on programs that need no GPU: each must behave as it would alone.
#include <csignal>

#include "base/format.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

class Run : public ::testing::Test, protected workspace {};

TEST_F(Run, KeepsInputOutputArgumentsAndStatus) {
  const outcome ran = shell(
      "echo typed | kerntime sh -c 'cat; printf \"<%s>\" \"$@\"; exit 42' sh -o '' '[a,b]' --help");
  EXPECT_EQ(ran.status, 42);
  EXPECT_EQ(ran.out, "typed\n<-o><><[a,b]><--help>");
  EXPECT_TRUE(mentions(ran.err, "The recording was not kept"));
  EXPECT_EQ(shell("ls -A").out, "");
  EXPECT_FALSE(left_a_spool());
}

TEST_F(Run, ExitsAsEnvDoesWhenItCannotRun) {
  EXPECT_EQ(shell("kerntime no-such-program").status, 127);
  EXPECT_EQ(shell("touch data; kerntime ./data").status, 126);
  EXPECT_TRUE(mentions(shell("cp /bin/true app; kerntime app").err, "Write it as ./app"));
  EXPECT_TRUE(mentions(shell("touch a.py; kerntime a.py").err, "kerntime python a.py"));
  EXPECT_TRUE(mentions(shell("kerntime run --format html true").err, "kerntime report --format"));
  for (const char* flags :
       {"--no-such-flag", "--delay soon", "--duration 0", "-o missing/folder/a.kerntime", "-o ."}) {
    const outcome refused = shell(text("kerntime run {} echo ran", flags));
    EXPECT_EQ(refused.status, 125) << flags;
    EXPECT_EQ(refused.out, "") << flags;
  }
  EXPECT_TRUE(mentions(shell("kerntime run -o app ./app").err, "would replace the program"));
}

TEST_F(Run, LeavesOutputInItsOrderWhereverItGoes) {
  const auto before_report = [](const std::string& output) {
    return output.substr(0, output.find("kerntime:"));
  };
  EXPECT_EQ(shell("kerntime behaviours mixed_output").out, shell("behaviours mixed_output").out);
  EXPECT_EQ(before_report(shell("kerntime behaviours mixed_output 2>&1").out),
            shell("behaviours mixed_output 2>&1").out + "\n");
  EXPECT_EQ(before_report(shell("kerntime behaviours mixed_output 2>&1 | cat").out),
            shell("behaviours mixed_output 2>&1 | cat").out + "\n");

  const std::string alone = shell("script -qc 'behaviours mixed_output' /dev/null").out;
  EXPECT_TRUE(mentions(alone, "terminal 1"));
  EXPECT_EQ(before_report(
                shell("NO_COLOR=1 script -qc 'kerntime behaviours mixed_output' /dev/null").out),
            alone + "\r\n");
  EXPECT_TRUE(mentions(shell("TERM=xterm NO_COLOR= script -qc 'kerntime one_timer' /dev/null").out,
                       "\x1b[1m"));
}

TEST_F(Run, AClosedPipeEndsTheProgramAsItWouldHave) {
  const outcome ran =
      shell("kerntime behaviours writes_for_ever | head -n 1; exit ${PIPESTATUS[0]}");
  EXPECT_EQ(ran.out, "line 0\n");
  EXPECT_EQ(ran.status, 128 + SIGPIPE);
  EXPECT_TRUE(mentions(ran.err, "ended by SIGPIPE"));
  EXPECT_EQ(shell("kerntime sh -c 'exit 3' 2>&-").status, 3);
}

TEST_F(Run, WhatCameBeforeADeathIsReported) {
  for (const auto& [scenario, signal] : {std::pair("crashes", SIGABRT), {"is_killed", SIGKILL}}) {
    const summary run = record(text("behaviours {}", scenario));
    EXPECT_EQ(run.run.signal, static_cast<u32>(signal));
    EXPECT_FALSE(run.complete);
    EXPECT_GE(timer_printing(run, "before").reading, 2ms);
  }
}

TEST_F(Run, FollowsForkExecAndAnImmediateExit) {
  const summary run = record("behaviours forks_and_execs");
  EXPECT_EQ(run.run.exit_code, 7U);
  EXPECT_EQ(run.timers.size(), 3U);
  for (const char* name : {"parent", "child", "before"})
    EXPECT_EQ(timer_printing(run, name).count, 1U);
}

TEST_F(Run, ASignalArrivesOnceHoweverItIsSent) {
  for (const char* kill : {"kill -INT -- -$!", "kill -TERM $!", "kill -XCPU $!"}) {
    const outcome ran =
        shell(text("set -m; kerntime behaviours counts_signals >log & until grep -qs ready log; do "
                   "sleep 0.01; done; {}; wait $!; cat log; rm log",
                   kill));
    EXPECT_EQ(ran.out, "ready\nsignals 1\n") << kill;
    EXPECT_TRUE(mentions(ran.err, "kerntime: behaviours took"));
  }
}

TEST_F(Run, SeesWhereExitBegins) {
  const summary run = record("behaviours slow_exit");
  EXPECT_GE(run.time.host[category::host_code], 60ms);
  EXPECT_GE(run.time.host[category::exit], 100ms);
}

TEST_F(Run, RecordsProgramsHoweverTheyWereBuiltOrLoaded) {
  for (const char* program : {"one_timer_asan", "one_timer_fortified"}) {
    EXPECT_EQ(timer_printing(record(program), "slept").start.line, 8U) << program;
  }
  const outcome preloaded = shell(
      "ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$B/tests/programs/private/libgreeter.so "
      "kerntime one_timer");
  EXPECT_TRUE(mentions(preloaded.out,
                       "greeter loaded\ngreeter loaded\nslept"));  // kerntime's, then the program's
  EXPECT_TRUE(mentions(preloaded.err, "one_timer.cpp:8-10"));
  EXPECT_EQ(shell("kerntime behaviours loads_a_library").out, "greeter loaded\n");
  EXPECT_EQ(record("behaviours closes_descriptors").timers.size(), 2U);
}

TEST_F(Run, WorksFromAPathWithSpaces) {
  const outcome ran =
      shell("mkdir 'my tools'; cp -r $B/bin $B/lib 'my tools'; 'my tools'/bin/kerntime one_timer");
  EXPECT_TRUE(mentions(ran.err, "one_timer.cpp:8-10"));
}

TEST_F(Run, TheRecorderBringsNoLibrariesAndExportsOnlyItsHooks) {
  EXPECT_EQ(shell("readelf -d $B/lib/libkerntime_recorder.so | grep NEEDED | grep -vE "
                  "'libc\\.so|libdl|libpthread|ld-linux'")
                .out,
            "");
  const outcome exported =
      shell("nm -D --defined-only $B/lib/libkerntime_recorder.so | cut -d' ' -f3");
  EXPECT_TRUE(mentions(exported.out, "InitializeInjection\n"));
  EXPECT_FALSE(contains_any(exported.out, {"_Z", "Unwind"})) << exported.out;
  std::string own = "kerntime_begin_stretch\nkerntime_end_stretch\n";  // for Python's record()
#ifdef KERNTIME_HAS_CUDA
  own += "kerntime_share_records\n";  // through which a benchmark asks for its kernels
#endif
  own += "kerntime_traces_gpu\n";  // for a calibration
  EXPECT_EQ(shell("nm -D --defined-only $B/lib/libkerntime_recorder.so | grep -o 'kerntime.*'").out,
            own);
}

TEST_F(Run, DelayAndDurationNarrowIt) {
  const summary run = record("--delay 400ms --duration 700ms behaviours three_naps");
  ASSERT_EQ(run.timers.size(), 1U);
  EXPECT_TRUE(mentions(run.timers[0].printed, "second"));
  EXPECT_EQ(run.time.host.recorded(), 700ms);
  EXPECT_TRUE(run.complete && has_notice(run, "narrowed"));
  EXPECT_TRUE(mentions(text_report(record("--delay 1h one_timer")), "Nothing was recorded"));
}

TEST_F(Run, AFullSpoolStopsTheRecordingButNotTheProgram) {
  const std::vector<std::array<const char*, 3>> limits{{"--spool-limit 300kB", "", "spool-limit"},
                                                       {"", "ulimit -f 300;", "disk-full"}};
  for (const auto& [flags, before, kind] : limits) {
    const summary run = record(text("{} behaviours reads_for_ever", flags), before);
    EXPECT_EQ(run.run.exit_code, 0U);
    EXPECT_TRUE(!run.complete && has_notice(run, kind)) << kind;
    EXPECT_TRUE(timer_printing(run, "early").judged);
    EXPECT_GT(run.time.host[category::not_recorded], 2ms);
  }
}

TEST_F(Run, ARecordingThatCannotBeSavedIsRescued) {
  const outcome ran = shell(
      "mkdir out; kerntime run -o out/a.kerntime rmdir out 2>log; echo $?; cat log; rm $(grep -o "
      "'/[^ ]*rescued[^ ]*' log)");
  EXPECT_EQ(ran.status, 0);
  EXPECT_TRUE(ran.out.starts_with("125\n"));
  EXPECT_TRUE(mentions(ran.out, "kerntime: rmdir took"));
}

TEST_F(Run, RunsAtOnceDoNotCollide) {
  const outcome ran = shell(
      "for i in 1 2 3 4; do kerntime run -o same.kerntime one_timer >/dev/null & done; wait; ls "
      "-A; kerntime report same.kerntime");
  EXPECT_TRUE(ran.out.starts_with("same.kerntime\nkerntime: one_timer took")) << ran.out;
}

TEST_F(Run, StoresNeitherTheEnvironmentNorUnmatchedOutput) {
  record("host_timers secrets", "TOKEN=swordfish");
  std::string stored;
  for (const std::string& string :
       read_whole(open_recording(*this / "run.kerntime")).recorded.strings)
    stored += string + "\n";
  EXPECT_TRUE(mentions(stored, "work took"));
  EXPECT_FALSE(contains_any(stored, {"swordfish", "hunter2"})) << stored;
}

TEST_F(Run, WithoutCuptiTheRestOfTheRunIsNotGuessedAt) {
  const summary run = record("behaviours starts_cuda", "KERNTIME_CUPTI=/no/such/library.so");
  EXPECT_TRUE(has_notice(run, "no-cupti"));
  EXPECT_GT(run.time.host[category::not_recorded], 2ms);
  EXPECT_FALSE(timer_printing(run, "afterwards").judged);
}

}  // namespace
}  // namespace kerntime::testing
