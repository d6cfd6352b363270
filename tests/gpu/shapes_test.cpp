// The programs in cases/shapes and cases/python, whose comments give each timer's verdict.
#include <regex>

#include "base/format.hpp"
#include "support/gpu.hpp"

namespace kerntime::testing {
namespace {

struct shape {
  source from;
  fs::path file;
};

std::vector<shape> shapes_from(source from) {
  std::vector<shape> all;
  for (const char* folder : {"shapes", "python"}) {
    for (const auto& entry : fs::directory_iterator(source_folder() / "tests/gpu/cases" / folder)) {
      if (is_one_of(entry.path().extension().string(), {".cu", ".py"}))
        all.push_back({from, entry});
    }
  }
  std::ranges::sort(all, {}, &shape::file);
  return all;
}

// By line: the kind of finding that must be wrong, or nothing for a right timer.
std::map<u32, std::string> marks_in(const fs::path& file) {
  const std::regex mark("(?://|#) (?:right|wrong: ([a-z-]+))$");
  std::map<u32, std::string> marks;
  std::istringstream code(read_file(file));
  std::string line;
  for (u32 number = 1; std::getline(code, line); ++number) {
    if (std::smatch found; std::regex_search(line, found, mark)) marks[number] = found[1];
  }
  return marks;
}

summary run_of(const shape& program) {
  const std::string name = program.file.stem();
  if (program.file.extension() == ".cu") return run_of(program.from, "shapes." + name, name);
  // A compiler's cache would make the first call quick.
  return run_of(program.from, "shapes." + name, text("python3 {}.py", name),
                text("cp $S/tests/gpu/cases/python/{}.py .; CUPY_CACHE_IN_MEMORY=1 "
                     "TRITON_CACHE_DIR=$PWD/triton TORCHINDUCTOR_CACHE_DIR=$PWD/inductor",
                     name));
}

class Shapes : public ::testing::TestWithParam<shape> {};

TEST_P(Shapes, EachTimerGetsItsVerdict) {
  const shape& program = GetParam();
  if (program.from == source::gpu) {
    KERNTIME_NEEDS_GPU();
    const std::string needs =
        program.file.extension() == ".cu"
            ? "command -v " + program.file.stem().string()
            : R"(python3 -c 'from importlib.util import find_spec as f; exit(not all(map(f, "torch triton jax cupy numba".split())))')";
    if (workspace().shell(needs).status != 0) {
      ASSERT_EQ(std::getenv("KERNTIME_REQUIRE_GPU"), nullptr) << needs;
      GTEST_SKIP() << needs;
    }
  }
  const summary run = run_of(program);
  SCOPED_TRACE(text_report(run));
  const std::map<u32, std::string> marks = marks_in(program.file);
  std::set<u32> seen;
  for (const timer& t : run.timers) {
    EXPECT_EQ(file_name(t.start.file), program.file.filename());
    const std::string kind = marks.contains(t.start.line) ? marks.at(t.start.line) : "";
    if (kind.empty()) {
      EXPECT_FALSE(t.is_wrong()) << place_of(t);
    }
    if (kind.empty() || contains(verdict_of(t), "wrong: " + kind)) seen.insert(t.start.line);
  }
  for (const auto& [line, kind] : marks) EXPECT_TRUE(seen.contains(line)) << "line " << line;
}

summary saved_shape(const std::string& name) { return run_of(source::saved, "shapes." + name, ""); }

TEST(KeptShapes, ASweepIsOneTimerWithARowForEachLine) {
  for (const auto& [name, rows, laps] :
       {std::tuple("size_sweep", 8U, 96U), {"sweep_of_means", 6U, 3000U}, {"copy_sweep", 7U, 7U}}) {
    const summary run = saved_shape(name);
    ASSERT_EQ(run.timers.size(), 1U) << name;
    EXPECT_EQ(run.timers[0].sweep.size(), rows) << name;
    EXPECT_EQ(run.timers[0].count, laps) << name;
    EXPECT_EQ(verdict_of(run.timers[0]), "no fault found") << name;
  }
  EXPECT_NEAR(ms(saved_shape("size_sweep").timers[0].sweep.at(5).gpu_work), 1.28, 0.01);
}

TEST(KeptShapes, ReadsThatWereNotPairedAreNamedButSeedsAreNot) {
  EXPECT_TRUE(mentions(text_report(saved_shape("callback_stop")), "callback_stop.cu:10"));
  const summary seeds = saved_shape("random_seeds");
  EXPECT_TRUE(seeds.timers.empty() && seeds.unpaired_reads.empty());
}

TEST(KeptShapes, TheFiguresFitWhatHappened) {
  EXPECT_TRUE(mentions(saved_shape("headline_direction").timers.at(0).headline, " 1/"));
  const timer behind = saved_shape("launch_bound").timers.at(0);
  EXPECT_LT(behind.shown_missed, behind.kernel_time / 10);
  EXPECT_NEAR(ms(saved_shape("thread_team").timers.at(0).kernel_time), 20, 0.1);
  EXPECT_EQ(verdict_of(saved_shape("failed_first_launch").timers.at(0)), "wrong: failed-launch");
  EXPECT_TRUE(
      mentions(saved_shape("first_call_compiles").timers.at(0).findings.at(0).message, "PTX"));
}

TEST(KeptShapes, LapsThatWereNotPrintedAreCountedToo) {
  const summary run = saved_shape("block_size_sweep");
  EXPECT_TRUE(mentions(text_report(run), "110 times"));
  EXPECT_TRUE(mentions(run.timers.at(0).findings.at(0).message, "10 launches failed"));
}

TEST(KeptShapes, ABandwidthThatOnlyTheCacheCanGiveIsPointedOut) {
  EXPECT_EQ(verdict_of(saved_shape("rereads_in_cache").timers.at(0)), "note: faster-than-memory");
}

TEST(KeptShapes, EventsThatAreRecordedAgainOutsideTheRangeAreNotRead) {
  const summary run = saved_shape("events_read_late");
  ASSERT_EQ(run.timers.size(), 1U);
  EXPECT_EQ(run.timers[0].count + run.timers[0].unmatched, 1U);
}

TEST(KeptShapes, AScriptsFixIsInItsLibrarysWords) {
  for (const auto& [name, fix] : {std::pair("torch_timers", "call torch.cuda.synchronize()"),
                                  {"jax_timers", ".block_until_ready()"},
                                  {"cupy_timers", "cupy.cuda"},
                                  {"numba_timers", "numba.cuda"}}) {
    const summary run = saved_shape(name);
    const std::string message = timer_printing(run, "B:").findings.at(0).message;
    EXPECT_TRUE(mentions(message, fix));
    EXPECT_TRUE(mentions(message, "(from line "));
    EXPECT_FALSE(contains(verdict_of(timer_printing(run, "C:")), "unwaited-work")) << name;
  }
}

TEST(KeptShapes, ALibrarysBenchmarkIsOneTimerAndItsTunerIsNone) {
  std::vector<u32> lines;
  for (const timer& t : saved_shape("library_benchmarks").timers) lines.push_back(t.start.line);
  EXPECT_EQ(lines, (std::vector<u32>{22, 24, 26}));
}

TEST(KeptShapes, ACommentSilencesATimerAndIsCounted) {
  const summary run = saved_shape("compiled_timers");
  EXPECT_EQ(verdict_of(timer_printing(run, "D:")), "ignored");
  EXPECT_TRUE(mentions(text_report(run), "1 timer is silenced"));
}

TEST(KeptShapes, ALibrarysStartIsNoHostWorkToAdviseOn) {
  EXPECT_EQ(std::ranges::count(saved_shape("first_gemm").suggestions, "host-work", &advice::kind),
            0);
}

TEST(KeptShapes, WhatALibraryUnpacksOrImportsIsAOneTimeCost) {
  for (const auto& [name, label] :
       {std::pair("first_gemm", "product"), {"lazy_import", "training"}}) {
    const summary run = saved_shape(name);
    const timer& first = timer_printing(run, label);
    EXPECT_GT(ratio(first.holds.one_time, first.reading), 0.85) << name;
  }
}

const auto shape_name = [](const auto& row) { return row.param.file.stem().string(); };
INSTANTIATE_TEST_SUITE_P(Saved, Shapes, ::testing::ValuesIn(shapes_from(source::saved)),
                         shape_name);
INSTANTIATE_TEST_SUITE_P(Gpu, Shapes, ::testing::ValuesIn(shapes_from(source::gpu)), shape_name);

}  // namespace
}  // namespace kerntime::testing
