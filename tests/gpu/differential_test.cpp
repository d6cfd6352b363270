// The real stack, alone and under kerntime; and the benchmark library beside it.
#include "support/differential.hpp"

#include "base/format.hpp"
#include "support/gpu.hpp"

namespace kerntime::testing {
namespace {

class GpuDifferential : public ::testing::Test, protected workspace {
 protected:
  void SetUp() override { KERNTIME_NEEDS_GPU(); }

  summary unchanged(const std::string& command, const std::string& prints) {
    const outcome ran = expect_no_difference(*this, "$K " + command);
    EXPECT_EQ(ran.status, 0) << ran.err;
    EXPECT_TRUE(mentions(ran.out, prints));
    return summarise(open_recording(*this / "recordings/0.kerntime"));
  }

  summary framework(const std::string& scenario, const std::string& prints) {
    return unchanged("python3 $S/tests/gpu/programs/frameworks.py " + scenario, prints);
  }

  static void expect_gave_way(const summary& run) {
    EXPECT_TRUE(!run.complete && has_notice(run, "other-profiler")) << text_report(run);
    EXPECT_FALSE(has_notice(run, "lost-records")) << text_report(run);
    EXPECT_GT(run.all_kernels.count, 0U);
  }
};

constexpr const char* all_libraries = "cublas cufft cusparse cub_sum graph";
constexpr const char* their_results =
    "cublas 1024\ncufft 1024\ncusparse 0\ncub 65536\ngraph 1024\n";

TEST_F(GpuDifferential, LibrariesAndGraphs) {
  const summary run = unchanged(text("libraries {}", all_libraries), their_results);
  EXPECT_TRUE(run.complete) << text_report(run);
  EXPECT_EQ(kernel_named(run, "scale").count, 10U);
}

TEST_F(GpuDifferential, AProgramsOwnUseOfCupti) {
  EXPECT_TRUE(has_notice(unchanged("own_profiler first", "saw 100 kernels"), "other-profiler"));
  const summary later = unchanged("own_profiler later", "started 0 0\nsaw 100 kernels");
  expect_gave_way(later);
  EXPECT_EQ(kernel_named(later, "empty").count, 100U);
  expect_gave_way(unchanged("own_profiler subscribes", "subscribed 0\nsaw 2 callbacks"));
}

TEST_F(GpuDifferential, PyTorchWithItsProfiler) {
  expect_gave_way(framework("torch_profiler", "profiled 25\nprofiled 25\n"));
}

TEST_F(GpuDifferential, PyTorchBringsItsOwnCuptiAfterCudaHasStarted) {
  expect_gave_way(framework("cupy_then_torch", "profiled 25\nprofiled 25\n"));
}

TEST_F(GpuDifferential, PyTorchWithAGraphAndForkedLoaders) {
  const summary run = framework("torch_graph", "[1, 5, 9, 13]");
  EXPECT_TRUE(run.complete) << text_report(run);
}

TEST_F(GpuDifferential, Jax) {
  const summary run = framework("jax_product", "jax 1.6777216e+07");
  EXPECT_TRUE(run.complete) << text_report(run);
  expect_gave_way(framework("jax_profiler", "profiled the GPU True"));
}

TEST_F(GpuDifferential, JaxChangesTheCopiesInAGraph) {
  const summary run = framework("jax_scan", "positive 5");
  EXPECT_TRUE(run.complete) << text_report(run);
  EXPECT_TRUE(std::ranges::any_of(
      run.calls, [](const auto& call) { return call.name == "cuGraphExecMemcpyNodeSetParams"; }));
}

class GpuLibrary : public GpuDifferential {};

TEST_F(GpuLibrary, OtherLibrariesStartBeforeOrAfterAMeasurement) {
  EXPECT_EQ(shell(text("libraries measure {} measure", all_libraries)).out,
            text("measured 100\n{}measured 100\n", their_results));
  EXPECT_EQ(shell(text("libraries {0} measure {0}", all_libraries)).out,
            text("{0}measured 100\n{0}", their_results));
}

TEST_F(GpuLibrary, ThreadsTakeTurns) {
  EXPECT_EQ(shell("libraries threads threads cublas").out,
            "threads 200 40\nthreads 200 40\ncublas 1024\n");
}

TEST_F(GpuLibrary, TheProgramsOwnProfilerKeepsItsRecords) {
  EXPECT_EQ(shell("own_profiler measures").out, "started 0 0\nsaw 100 kernels\n");
}

}  // namespace
}  // namespace kerntime::testing
