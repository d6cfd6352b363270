// cases/limits/limits.cu, whose comments give each kernel's limit, and the library's example.
#include <nlohmann/json.hpp>
#include <regex>

#include "support/gpu.hpp"

namespace kerntime::testing {
namespace {

class Limits : public SavedOrLive {};

TEST_P(Limits, EachKernelGetsItsVerdict) {
  const summary run = run_of(GetParam(), "limits", "--counters limits 3");
  SCOPED_TRACE(text_report(run));
  using enum limited_by;
  const std::map<std::string, limited_by> bounds{
      {"memory", memory}, {"compute", compute}, {"latency", latency}, {"too-small", too_small}};
  const std::string code = read_file(source_folder() / "tests/gpu/cases/limits/limits.cu");
  const std::regex labelled(R"(void (\w+)\(.*limit: ([a-z-]+))");
  int checked = 0;
  for (std::sregex_iterator one(code.begin(), code.end(), labelled), end; one != end;
       ++one, ++checked)
    EXPECT_EQ(kernel_named(run, (*one)[1].str()).limit.bound, bounds.at((*one)[2])) << (*one)[1];
  EXPECT_GE(checked, 12);
  EXPECT_TRUE(run.complete);
  EXPECT_GT(kernel_named(run, "fill").limit.l2_hit_rate.value_or(1), 0.9);
  EXPECT_NEAR(kernel_named(run, "copy_wide").limit.dram_bytes.value_or(0) / (8 << 26), 1, 0.1);
  EXPECT_TRUE(mentions(kernel_named(run, "brief").limit.why_unknown, "too short"));
}

TEST_P(Limits, ResourcesNeedNoCounters) {
  const summary run = run_of(GetParam(), "limits.plain", "limits 3");
  const kernel_limit& chase = kernel_named(run, "chase").limit;
  EXPECT_EQ(chase.occupancy_cap, "shared-memory");
  EXPECT_EQ(std::pair(chase.bound, chase.dram_bytes),
            std::pair(limited_by::unknown, std::optional<double>()));
  EXPECT_EQ(kernel_named(run, "copy_wide").limit.occupancy, 1);
  EXPECT_EQ(kernel_named(run, "copy_wide").limit.local_bytes, 0U);
  EXPECT_EQ(kernel_named(run, "local_array").limit.local_bytes, 256U);
  EXPECT_EQ(kernel_named(run, "few_blocks").limit.fills_card, false);
}

TEST_P(Limits, KernelsThatOverlapGetNone) {
  const summary run = run_of(GetParam(), "limits.together", "--counters limits 1 together");
  const kernel_limit& limit = kernel_named(run, "few_blocks").limit;
  EXPECT_EQ(limit.bound, limited_by::unknown);
  EXPECT_TRUE(mentions(limit.why_unknown, "overlapped"));
}

INSTANTIATE_TEST_SUITE_P(Saved, Limits, ::testing::Values(source::saved));
INSTANTIATE_TEST_SUITE_P(Gpu, Limits, ::testing::Values(source::gpu));

TEST(SavedLimits, ABenchmarksVerdictsAreReadBack) {
  const outcome ran =
      workspace().shell(text("kerntime report --format json '{}/tests/recordings/row_sums.json'",
                             source_folder().string()));
  const auto steps = nlohmann::json::parse(ran.out)["results"][0]["measurements"];
  EXPECT_EQ(steps[1]["limit"]["bound"], "latency");
  EXPECT_EQ(steps[2]["roofline"]["bound"], "memory");
}

TEST(GpuLimits, ABenchmarksStepsEachHaveTheirLimit) {
  KERNTIME_NEEDS_GPU();
  const outcome ran = workspace().shell("row_sums --counters --quiet --json -");
  ASSERT_EQ(ran.status, 0) << ran.err;
  const auto steps = nlohmann::json::parse(ran.out)["results"][0]["measurements"];
  EXPECT_EQ(steps[0]["limit"]["bound"], "too-small");
  EXPECT_EQ(steps[1]["limit"]["occupancy_cap"], "block-size");
  EXPECT_EQ(steps[2]["limit"]["bound"], "memory");
  EXPECT_NEAR(steps[2]["roofline"]["traffic_ratio"].get<double>(), 1, 0.05);
}

}  // namespace
}  // namespace kerntime::testing
