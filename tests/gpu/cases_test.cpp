// Every row of cases/expected.tsv.
#include "support/gpu.hpp"

namespace kerntime::testing {
namespace {

struct expected_case {
  source from;
  std::string program, name, wrong, kernel_ms;
};

std::vector<expected_case> cases_from(source from) {
  std::istringstream table(read_file(source_folder() / "tests/gpu/cases/expected.tsv"));
  std::vector<expected_case> cases;
  table.ignore(1000, '\n');
  for (expected_case row{from, "", "", "", ""};
       table >> row.program >> row.name >> row.wrong >> row.kernel_ms;)
    cases.push_back(row);
  return cases;
}

class Cases : public ::testing::TestWithParam<expected_case> {};

TEST_P(Cases, DrawTheirFindings) {
  const expected_case& expected = GetParam();
  if (expected.from == source::gpu) {
    KERNTIME_NEEDS_GPU();
  }
  const summary run = run_of(expected.from, expected.program + "." + expected.name,
                             expected.program + " " + expected.name);
  SCOPED_TRACE(text_report(run));
  ASSERT_TRUE(run.complete);
  ASSERT_FALSE(run.timers.empty());
  for (const timer& t : run.timers) EXPECT_EQ(file_name(t.start.file), expected.program + ".cu");

  EXPECT_EQ(findings(run), expected.wrong == "-" ? "" : expected.wrong);
  if (expected.kernel_ms == "-") return;
  const double kernel_ms = std::stod(expected.kernel_ms);
  EXPECT_TRUE(std::ranges::any_of(run.timers, [&](const timer& t) {
    return std::abs(ms(t.kernel_time) / kernel_ms - 1) <= 0.05;
  }));
}

const auto case_name = [](const auto& row) { return row.param.name; };
INSTANTIATE_TEST_SUITE_P(Saved, Cases, ::testing::ValuesIn(cases_from(source::saved)), case_name);
INSTANTIATE_TEST_SUITE_P(Gpu, Cases, ::testing::ValuesIn(cases_from(source::gpu)), case_name);

}  // namespace
}  // namespace kerntime::testing
