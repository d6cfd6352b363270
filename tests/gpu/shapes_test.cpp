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

const auto shape_name = [](const auto& row) { return row.param.file.stem().string(); };
INSTANTIATE_TEST_SUITE_P(Saved, Shapes, ::testing::ValuesIn(shapes_from(source::saved)),
                         shape_name);
INSTANTIATE_TEST_SUITE_P(Gpu, Shapes, ::testing::ValuesIn(shapes_from(source::gpu)), shape_name);

}  // namespace
}  // namespace kerntime::testing
