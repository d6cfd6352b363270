// Tables that a program prints: which lines are rows, and what a heading says of its cells.
#include "audit/find/printed_numbers.hpp"
#include "base/format.hpp"
#include "recording/printed_tables.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

std::string last_as_kept(const std::vector<std::string>& lines) {
  table_follower tables;
  std::string kept;
  for (const std::string& line : lines) kept = tables.follow(line);
  return kept;
}

TEST(PrintedTables, EachCommonLayoutGivesItsCellsTheirHeadings) {
  for (const auto& [heading, row] :
       {std::pair("N | CPU (s) | GPU (ms)", "64 | 1.5 | 2.5"),
        {"| N | CPU (s) | GPU (ms) |", "| 64 | 1.5 | 2.5 |"},
        {"│ N │ CPU (s) │ GPU (ms) │", "│ 64 │ 1.5 │ 2.5 │"},
        {"n,cpu_s,gpu_ms", "64,1.5,2.5"},
        {"CPU (s), GPU (ms)", "1.5, 2.5"},
        {"Function    CPU (s)    GPU (ms)", "Copy:     1.5     2.5"},
        {"N, CPU time/s, GPU time/ms", "64, 1.5, 2.5"},
        {"N\tCPU seconds\tGPU ms", "64\t1.5\t2.5"},
        {"   N    CPU [s]   GPU [ms]", "  64 1.50000000 2.50000000"},
        {"      N  CPU (s)  FP16 GPU (ms)", "0  64.0      1.5            2.5"},
        {"\x1b[1mN    CPU (s)    GPU (ms)\x1b[0m", "64    1.5    2.5 ± 0.1"}}) {
    const std::string kept = last_as_kept({heading, row});
    EXPECT_EQ(plain_line(kept), trimmed(row));
    const std::vector<printed_number> numbers = find_numbers(kept);
    const auto cpu = std::ranges::find(numbers, 1.5, &printed_number::value);
    const auto gpu = std::ranges::find(numbers, 2.5, &printed_number::value);
    ASSERT_TRUE(cpu != numbers.end() && gpu != numbers.end()) << heading;
    EXPECT_TRUE(cpu->unit_ns == 1e9 && cpu->said.host && !cpu->said.gpu) << heading;
    EXPECT_TRUE(gpu->unit_ns == 1e6 && gpu->said.gpu && !gpu->said.host) << heading;
    EXPECT_EQ(gpu->position, cpu->position + 1);
  }
}

TEST(PrintedTables, ProseHeadsNothing) {
  for (const auto& [above, line] : {std::pair("Done, copying back", "size: 5, time: 1.5"),
                                    {"Done, copying back", "it took 1.5 ms, or so"},
                                    {"Launching, please wait...", "1.5, 2.5"},
                                    {"naive | 64 | fast", "tiled | 1.5 | 2.5"},
                                    {"Running the test, this takes a few seconds", "saxpy, 1.5"},
                                    {"Size    Time (s)    GB/s", "Total 1.5 ms"},
                                    {"Size    Time (s)    GB/s", "Total time 1.5"},
                                    {"Size    Time (s)    GB/s", "Total:   1.5   ms"},
                                    {"Size    Time (s)", "Total:   1.5"},
                                    {"N | CPU | GPU", "1.5 | 2.5"}})
    EXPECT_EQ(last_as_kept({above, line}), line);
}

TEST(PrintedTables, AHeadingOutlastsOnlyAFewOtherLines) {
  for (const std::size_t between : {8U, 9U}) {
    std::vector<std::string> lines(between, "step 1 done");
    lines.insert(lines.begin(), "N | time (ms)");
    lines.emplace_back("64 | 1.5");
    EXPECT_EQ(heading_in(last_as_kept(lines)).empty(), between == 9);
  }
}

TEST(PrintedTables, AHeadingThatIsNotTrustedStillEndsTheOneBefore) {
  EXPECT_EQ(last_as_kept({"N    Time (s)", "64    1.5", "N    Time (ms, n=1)", "64    2.5"}),
            "64    2.5");
}

TEST(PrintedTables, AHeadingAndARowsNameAreItsCellsLabel) {
  const auto wrong = [](const char* name, const char* title) {
    scripted_run app;
    const double start = app.read_clock(10);
    app.start_cuda(200ms), app.launch(1ms), app.wait_for_device();
    app.print(last_as_kept(
        {text("Kernel | {} (ms)", title), text("{} | {:.5f}", name, app.read_clock(20) - start)}));
    app.launch(1ms), app.wait_for_device(), app.host_work(9s);
    return findings(app.analysed());
  };
  EXPECT_EQ(wrong("naive", "GPU"), "one-time-cost");
  EXPECT_EQ(wrong("naive", "First call"), "");
  EXPECT_EQ(wrong("cold", "GPU"), "");
}

}  // namespace
}  // namespace kerntime::testing
