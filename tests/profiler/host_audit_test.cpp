// The audit, from real clock reads and real output through to its findings.
#include "base/format.hpp"
#include "recording/modules.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

class HostAudit : public ::testing::Test, protected workspace {};

u32 line_marked(const std::string& mark) {
  const std::string source = read_file(source_folder() / "tests/programs/host_timers.cpp");
  return static_cast<u32>(std::ranges::count(source.substr(0, source.find("// " + mark)), '\n') +
                          1);
}

TEST_F(HostAudit, SeesEveryClock) {
  const summary run = record("host_timers every_clock");
  ASSERT_EQ(run.timers.size(), 6U) << text_report(run);
  for (const timer& t : run.timers) EXPECT_TRUE(t.printed.starts_with(t.clock + " ")) << t.printed;
  EXPECT_EQ(findings(run), "");
  EXPECT_EQ(timer_printing(run, "clock ").findings.at(0).kind, "cpu-clock");
}

TEST_F(HostAudit, GivesTheUsersLinesPastWrappers) {
  const summary run = record("host_timers wrappers");
  for (const auto& [words, mark] : {std::pair("wrapped", "wrapper"), {"scope", "guard"}}) {
    const timer& t = timer_printing(run, words);
    EXPECT_EQ(file_name(t.start.file), "host_timers.cpp");
    EXPECT_EQ(t.start.line, line_marked(text("{}-start", mark)));
    EXPECT_EQ(t.stop.line, line_marked(text("{}-stop", mark)));
  }
}

TEST_F(HostAudit, WithoutDebugInformationGivesTheFunctionAndAHint) {
  const summary run = record("one_timer_without_g");
  EXPECT_EQ(run.timers.at(0).start.function, "main");
  EXPECT_TRUE(mentions(text_report(run), "compile with -g"));
}

TEST_F(HostAudit, TheRecordingStandsWithoutTheProgram) {
  const outcome ran = shell(
      "cp $B/tests/programs/one_timer app; kerntime run -o a.kerntime ./app; rm app; kerntime "
      "report a.kerntime");
  EXPECT_TRUE(mentions(ran.out, "one_timer.cpp:8-10"));
}

TEST_F(HostAudit, ACellHasItsHeadingsUnit) {
  const summary run = record("host_timers table");
  ASSERT_EQ(run.timers.size(), 2U) << text_report(run);
  EXPECT_EQ(findings(run), "wrong-unit");
  EXPECT_GT(run.timers[0].start.line, run.timers[1].start.line);
  for (const timer& t : run.timers) {
    EXPECT_TRUE(t.printed.starts_with("naive   | ")) << t.printed;
    EXPECT_TRUE(!t.number.empty() && t.count == 3) << text_report(run);
  }
}

TEST_F(HostAudit, DecimalsThatIntegerDivisionHasZeroedAreWrong) {
  const summary run = record("host_timers divided_as_integers");
  EXPECT_EQ(findings(run), "too-short") << text_report(run);
  EXPECT_EQ(findings(record("host_timers other_zeros")), "");
}

TEST_F(HostAudit, WorkThatTheCompilerRemovedIsToldFromBriefWork) {
  shell("ln -s $S/tests .");  // its source has a relative path
  const summary run = record("host_timers unused_result");
  EXPECT_EQ(findings(run), "removed-work") << text_report(run);
  for (const char* scenario : {"brief_work", "three_calls", "empty_on_purpose"})
    EXPECT_EQ(findings(record(text("host_timers {}", scenario))), "") << scenario;
}

TEST_F(HostAudit, FoldsLoopsAndThreads) {
  const summary run = record("host_timers loops");
  EXPECT_EQ(run.timers.size(), 3U) << text_report(run);
  EXPECT_EQ(timer_printing(run, "mean").count, 20U);
  EXPECT_EQ(timer_printing(run, "best").count, 10U);
  EXPECT_EQ(timer_printing(run, "step").count, 5U);
  EXPECT_EQ(timer_printing(record("host_timers threads"), "worker").count, 4U);
}

TEST_F(HostAudit, MatchesARoundedNumberOnAnUnfinishedLine) {
  EXPECT_GE(timer_printing(record("host_timers whole_milliseconds"), "Elapsed: ").reading, 12ms);
}

TEST_F(HostAudit, InfersATimerThatPrintsNoTime) {
  for (const char* arguments : {"host_timers rate_only", "--no-watch-output one_timer"}) {
    const summary run = record(arguments);
    ASSERT_EQ(run.timers.size(), 1U);
    EXPECT_EQ(run.timers[0].printed, "");
    EXPECT_GE(run.timers[0].reading, 5ms);
  }
}

TEST_F(HostAudit, TwoCopiesOfAFunctionAreOneTimer) {
  const summary run = record("host_timers inlined_twice");
  ASSERT_EQ(run.timers.size(), 1U) << text_report(run);
  EXPECT_EQ(std::tuple(run.timers[0].start.line, run.timers[0].stop.line, run.timers[0].count),
            std::tuple(line_marked("twice-start"), line_marked("twice-stop"), 2U));
}

TEST_F(HostAudit, ALibrarysManyReadsDoNotHideAScriptsStart) {
  KERNTIME_NEEDS_TOOL("python3");
  std::string library = "import time\ndef compile():\n";
  for (int line = 0; line < 200; ++line) library += "  time.time()\n";
  fs::create_directory(*this / "site-packages");
  write_file(*this / "site-packages/busy.py", library);
  write_file(*this / "script.py",
             "import busy, time\nbusy.compile()\nstart = time.time()\nbusy.compile()\n"
             "time.sleep(0.02)\ntook = time.time() - start\nprint('took', took, 'seconds')\n");
  const summary run = record("python3 script.py", "PYTHONPATH=$PWD/site-packages");
  EXPECT_EQ(timer_printing(run, "took").start.line, 3U);
}

TEST_F(HostAudit, AContextManagerThatPrintsNothingIsATimerAtEachUse) {
  KERNTIME_NEEDS_TOOL("python3");
  write_file(*this / "script.py", R"(import time
class Block:
    def __enter__(self):
        self.a = time.perf_counter()
    def __exit__(self, *error):
        self.b = time.perf_counter()
        self.took = self.b - self.a
with Block():
    time.sleep(0.01)
    with Block():
        time.sleep(0.02)
with Block():
    time.sleep(0.03)
class Session:
    def __enter__(self):
        self.opened = time.perf_counter()
    def __exit__(self, *error):
        self.closed = time.perf_counter()
with Session():
    time.sleep(0.01)
)");
  const summary run = record("python3 script.py");
  std::vector<u32> lines;
  lines.reserve(run.timers.size());
  for (const timer& t : run.timers) lines.push_back(t.start.line);
  EXPECT_EQ(lines, (std::vector<u32>{8, 10, 12})) << text_report(run);
}

TEST_F(HostAudit, AProgressBarsOwnTimesAreNotTheScripts) {
  KERNTIME_NEEDS_TOOL("python3");
  write_file(*this / "script.py", "import bar\nbar.step()\n");
  for (const auto& [package, timers] : {std::pair("tqdm", 0U), {"other", 1U}}) {
    const std::string folder = text("site-packages/{}", package);
    fs::create_directories(*this / folder);
    write_file(*this / folder / "bar.py",
               "import time\ndef step():\n  start = time.time()\n  time.sleep(0.02)\n"
               "  print(f'{time.time() - start:.6f}s/it')\n");
    EXPECT_EQ(record("python3 script.py", "PYTHONPATH=$PWD/" + folder).timers.size(), timers);
  }
}

TEST_F(HostAudit, FindsWrongTimers) {
  for (const auto& [scenario, kind] : {std::pair("clock_while_asleep", "cpu-clock"),
                                       {"whole_seconds", "too-short"},
                                       {"milliseconds_called_seconds", "wrong-unit"},
                                       {"seconds_called_milliseconds", "wrong-unit"},
                                       {"label_above", "wrong-unit"},
                                       {"thousand_repeats", ""}}) {
    EXPECT_EQ(findings(record(text("host_timers {}", scenario))), kind) << scenario;
  }
}

TEST_F(HostAudit, FindsNoTimerWhereThereIsNone) {
  for (const char* scenario : {"log_timestamps", "waits_that_are_not_timers", "decoys"}) {
    const summary run = record(text("host_timers {}", scenario));
    EXPECT_TRUE(run.timers.empty()) << text_report(run);
  }
}

TEST_F(HostAudit, AFloodIsBoundedAndOwnedUpTo) {
  const summary run = record("host_timers flood");
  EXPECT_TRUE(has_notice(run, "reads-left-out") && has_notice(run, "lines-left-out"));
  EXPECT_TRUE(timer_printing(run, "all of it").judged);
  EXPECT_LT(fs::file_size(*this / "run.kerntime"), 500'000U);
}

TEST_F(HostAudit, UnderAnInterpreterGuessesNothing) {
  if (shell("python3 -c ''").status != 0) GTEST_SKIP() << "there is no python3";
  const summary run = record(R"(python3 -c '
import time
time.time(); time.sleep(0.01); time.time()
began = time.perf_counter(); time.sleep(0.02); print("nap:", time.perf_counter() - began, "s")')");
  ASSERT_EQ(run.timers.size(), 1U) << text_report(run);
  EXPECT_GE(timer_printing(run, "nap").reading, 20ms);
}

// Each Python on the PATH or from .ci/tools.
TEST_F(HostAudit, UnderEachPythonATimerHasItsOwnLines) {
  KERNTIME_NEEDS_TOOL("python3");
  shell("cp $S/tests/programs/python_timers.py 'scrïpt 計.py'; sleep 0.01");
  for (const std::string& python : pythons()) {
    const summary run = record(python + " 'scrïpt 計.py'");
    SCOPED_TRACE(python + "\n" + text_report(run));
    EXPECT_EQ(run.timers.size(), 8U);
    EXPECT_TRUE(run.notices.empty());
    for (const timer& t : run.timers) {
      EXPECT_EQ(file_name(t.start.file), "scrïpt 計.py");
      EXPECT_TRUE(mentions(t.printed, text("L{}_{}_", t.start.line, t.stop.line)));
      EXPECT_FALSE(t.source.empty());
    }
    EXPECT_EQ(timer_printing(run, "constructor").count, 100U);
  }
}

TEST_F(HostAudit, LibrariesDoNotUseUpTheAllowanceOfStacks) {
  KERNTIME_NEEDS_TOOL("python3");
  write_file(*this / "late.py", R"py(import time
for i in range(6000):
    exec(compile("time.time()", f"/site-packages/{i}.py", "exec"))
began = time.perf_counter()
time.sleep(0.01)
print("nap:", time.perf_counter() - began, "s")
)py");
  const summary run = record("python3 late.py");
  EXPECT_TRUE(run.notices.empty());
  EXPECT_EQ(timer_printing(run, "nap").start.line, 4U);
}

TEST_F(HostAudit, AZeroBesideATimerOfDatesIsNotTheGapBetweenItsLaps) {
  KERNTIME_NEEDS_TOOL("python3");
  write_file(*this / "dates.py", R"py(from datetime import datetime
def measured(size):
    items = [i * 7919 % size for i in range(size)]
    began = datetime.now()
    items.sort()
    return (datetime.now() - began).total_seconds()
for size in (20000, 40000, 60000, 80000):
    print(f"{measured(size)}s\t0s")
)py");
  const summary run = record("python3 dates.py");
  ASSERT_EQ(run.timers.size(), 1U) << text_report(run);
  EXPECT_EQ(run.timers[0].start.line, 4U);
}

TEST_F(HostAudit, AnEventLoopsOwnReadsAreNoTimerButItsCallersAre) {
  KERNTIME_NEEDS_TOOL("python3");
  write_file(*this / "tasks.py", R"py(import asyncio
async def nap(delay):
    await asyncio.sleep(delay)
    print(f"woke after {delay:.2f} seconds")
async def main():
    began = asyncio.get_running_loop().time()
    await asyncio.gather(*map(nap, (0.38, 0.53, 0.71, 0.87)))
    print("all:", asyncio.get_running_loop().time() - began, "s")
asyncio.run(main())
)py");
  const summary run = record("python3 tasks.py");
  ASSERT_EQ(run.timers.size(), 1U) << text_report(run);
  EXPECT_EQ(timer_printing(run, "all:").start.line, 6U);
}

TEST_F(HostAudit, TheSourceOfEvenABriefRunPairsItsReads) {
  KERNTIME_NEEDS_TOOL("python3");
  write_file(*this / "meters.py", R"py(import time
began = time.time()
end = time.time()
for _ in range(5):
    loading = time.time() - end
    time.sleep(0.002)
    step = time.time() - end
    end = time.time()
whole = time.time() - began
)py");
  std::set<std::string> places;
  for (const timer& t : record("python3 meters.py").timers) places.insert(place_of(t));
  EXPECT_EQ(places, (std::set<std::string>{"meters.py:2-9", "meters.py:3-5", "meters.py:3-7"}));
}

TEST(Modules, ANameThatOnlyStartsLikeAnInterpretersOrALibrarysIsTheUsers) {
  for (const char* path : {"/usr/bin/python3.13t", "/opt/node", "octave-cli-8.4.0", "perl5.36"})
    EXPECT_TRUE(is_interpreter(path)) << path;
  for (const char* path : {"./node2vec", "sh-bench", "R2D2.out"})
    EXPECT_FALSE(is_interpreter(path)) << path;
  EXPECT_TRUE(keeps_own_time("/opt/libevent_core-2.1.so.7"));
  EXPECT_FALSE(keeps_own_time("/home/me/libevents_sim.so"));
}

TEST_F(HostAudit, GatesOnWrongTimers) {
  EXPECT_EQ(
      shell("kerntime run -o a.kerntime --fail-on wrong host_timers clock_while_asleep").status, 1);
  EXPECT_EQ(shell("kerntime report --fail-on wrong a.kerntime").status, 1);
  EXPECT_EQ(shell("kerntime report a.kerntime").status, 0);
  EXPECT_EQ(shell("kerntime run --fail-on wrong one_timer").status, 0);
  EXPECT_EQ(
      shell("kerntime run --fail-on wrong sh -c 'host_timers clock_while_asleep; exit 9'").status,
      9);
}

}  // namespace
}  // namespace kerntime::testing
