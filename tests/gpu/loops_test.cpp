// The programs in cases/loops, whose comments give the line and the kind of the top advice.
// benchmarks/advice.py sets their gains against untraced runs.
#include <nlohmann/json.hpp>
#include <regex>

#include "base/format.hpp"
#include "support/gpu.hpp"

namespace kerntime::testing {
namespace {

constexpr u64 warm_up_steps = 5;  // as in loops.cuh

struct loop_case {
  source from;
  fs::path file;
};

fs::path loops_folder() { return source_folder() / "tests/gpu/cases/loops"; }

std::vector<loop_case> loops_from(source from) {
  std::vector<loop_case> all;
  for (const auto& entry : fs::directory_iterator(loops_folder())) {
    if (is_one_of(entry.path().extension().string(), {".cu", ".py"}) &&
        entry.path().stem() != "loops")
      all.push_back({from, entry});
  }
  std::ranges::sort(all, {}, &loop_case::file);
  return all;
}

std::map<u32, std::string> blamed_in(const fs::path& file) {
  const std::map<std::string, std::string> kinds{
      {"wait", "blocking-call-in-loop"}, {"allocation", "allocation-in-loop"},
      {"pageable", "pageable-copies"},   {"overlap", "copies-could-overlap"},
      {"launches", "launch-bound"},      {"host", "host-work"}};
  std::map<u32, std::string> blamed;
  std::istringstream code(read_file(file));
  std::string line;
  for (u32 number = 1; std::getline(code, line); ++number) {
    if (std::smatch found; std::regex_search(line, found, std::regex("blame: ([a-z]+)$")))
      blamed[number] = kinds.at(found[1]);
  }
  return blamed;
}

summary run_of_loop(source from, const fs::path& file) {
  const std::string name = file.stem();
  return run_of(from, "loops." + name,
                file.extension() == ".cu" ? name : text("python3 {}.py", name),
                "ln -s $S/tests tests; cp tests/gpu/cases/loops/*.py .;");
}

class Loops : public ::testing::TestWithParam<loop_case> {};

TEST_P(Loops, TheTopAdviceNamesTheLineToChange) {
  const auto& [from, file] = GetParam();
  if (from == source::gpu) {
    KERNTIME_NEEDS_GPU();
    const std::string needs =
        file.extension() == ".cu"
            ? "command -v " + file.stem().string()
            : R"(python3 -c 'from importlib.util import find_spec as f; exit(not f("torch"))')";
    if (workspace().shell(needs).status != 0) {
      ASSERT_EQ(std::getenv("KERNTIME_REQUIRE_GPU"), nullptr) << needs;
      GTEST_SKIP() << needs;
    }
  }
  const summary run = run_of_loop(from, file);
  SCOPED_TRACE(text_report(run));
  const loop_summary& steps = run.loops.at(0);
  const std::string code = read_file(file);
  std::smatch count;
  ASSERT_TRUE(std::regex_search(code, count, std::regex(R"(timed_steps[ a-z]*\((\d+)\))")));
  EXPECT_EQ(steps.found.count, std::stoul(count[1]) + warm_up_steps);
  line_cost sum;
  for (const line_summary& line : steps.lines) sum += line;
  EXPECT_EQ(sum.host, steps.steady.elapsed.length());

  const std::map<u32, std::string> blamed = blamed_in(file);
  ASSERT_EQ(run.suggestions.empty(), blamed.empty());
  if (blamed.empty()) return;
  const advice& top = run.suggestions[0];
  ASSERT_TRUE(blamed.contains(top.place.where.line));
  EXPECT_EQ(top.kind, blamed.at(top.place.where.line));
}

TEST(KeptLoops, ALibrarysKernelHasItsCallAndABackwardKernelItsLine) {
  const summary run = run_of_loop(source::saved, "encoder.py");
  EXPECT_TRUE(mentions(text_report(run), ".forward at encoder.py:14"));
  const auto backward =
      std::ranges::find(run.lines, 15U, [](auto& line) { return line.place.where.line; });
  ASSERT_NE(backward, run.lines.end());
  EXPECT_GT(backward->gpu_work, run.all_kernels.total / 2);
  EXPECT_TRUE(mentions(text_report(run_of_loop(source::saved, "sorting.cu")),
                       "cub::DeviceRadixSort::SortKeys at sorting.cu:16"));
}

TEST(KeptLoops, EachFormatShowsStepsAndLines) {
  const workspace folder;
  const auto report = [&](const char* format) {
    return folder
        .shell(text("kerntime report --format {} $S/tests/recordings/loops.wide.kerntime", format))
        .out;
  };
  for (const char* part :
       {"critical path", "Step time over the run", "<i>12</i>    optimizer.step()"})
    EXPECT_TRUE(mentions(report("html"), part));
  for (const char* part : {R"("name":"step 105")", R"("line":"wide.py:12")"})
    EXPECT_TRUE(mentions(report("perfetto"), part));
  const auto all = nlohmann::json::parse(report("json"));
  EXPECT_EQ(all["steps"]["bound"], "gpu");
  EXPECT_EQ(all["steps"]["slow"][0]["line"], 15);
}

const auto loop_name = [](const auto& row) { return row.param.file.stem().string(); };
INSTANTIATE_TEST_SUITE_P(Saved, Loops, ::testing::ValuesIn(loops_from(source::saved)), loop_name);
INSTANTIATE_TEST_SUITE_P(Gpu, Loops, ::testing::ValuesIn(loops_from(source::gpu)), loop_name);

}  // namespace
}  // namespace kerntime::testing
