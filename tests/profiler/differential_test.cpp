// Real programs, alone and under kerntime: their output, files and exit status must not differ.
#include "support/differential.hpp"

#include <nlohmann/json.hpp>

#include "base/format.hpp"

namespace kerntime::testing {
namespace {

class Differential : public ::testing::Test, protected workspace {};

TEST_F(Differential, AShell) {
  write_file(*this / "script.sh", R"(
    trap 'echo trapped' USR1; kill -USR1 $$
    exec 3>three 4>&1; echo "into three" >&3; exec 3>&-
    for i in 1 2 3; do (echo "job $i" >job$i; SECONDS=0) & done; wait
    seq 100000 | sort -r | head -n 2 | tee top
    read -t 0.05 never < <(sleep 1) || echo "timed out"
    ls /proc/self/fd; umask; grep -E '^Sig(Blk|Ign)' /proc/self/status
    no-such-command; exit 5)");
  EXPECT_EQ(expect_no_difference(*this, "$K sh -c 'bash ../script.sh 2>errors'").status, 5);
}

TEST_F(Differential, ACompilerUnderMake) {
  KERNTIME_NEEDS_TOOL("make");
  write_file(*this / "Makefile",
             "app: one_timer.o greeter.o\n\tc++ $^ -o $@\n"
             "%.o: $(S)/tests/programs/%.cpp\n\tc++ -O2 -g -c $< -o $@\n"
             "broken:\n\techo 'int main() { return x; }' | c++ -x c++ - -o $@\n");
  EXPECT_EQ(expect_no_difference(*this,
                                 "unset MAKEFLAGS MAKELEVEL; $K sh -c 'make -s -j2 -f ../Makefile "
                                 "app && make -f ../Makefile broken 2>errors'")
                .status,
            2);
  EXPECT_TRUE(fs::exists(*this / "recorded/app"));
}

TEST_F(Differential, PythonWithThreadsAndProcesses) {
  KERNTIME_NEEDS_TOOL("python3");
  EXPECT_EQ(expect_no_difference(*this,
                                 "$K sh -c 'python3 $S/tests/programs/concurrent_work.py 2>errors'")
                .status,
            3);
}

class Mpi4py : public ::testing::TestWithParam<const char*>, protected workspace {};

TEST_P(Mpi4py, GivesTheSameSumAndTheLateRankIsNamed) {
  const std::string tools = source_folder() / ".deps" / GetParam() / "bin";
  if (!fs::exists(tools + "/mpirun")) {
    ASSERT_EQ(std::getenv("KERNTIME_REQUIRE_TOOLS"), nullptr) << "there is no " << tools;
    GTEST_SKIP() << "there is no " << tools;
  }
  const std::string job = text(
      "PATH={}:$PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
      "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe mpirun -n 2",
      tools);
  const std::string program = " $K python $S/tests/programs/mpi_sum.py";
  EXPECT_EQ(expect_no_difference(*this, job + program, "%r").status, 0);
  EXPECT_EQ(read_file(*this / "recorded/rank0.txt"), "3 [0, 1]\n");
  const auto report = [&] {
    return nlohmann::json::parse(shell("kerntime report --format json recordings/*").out);
  };
  EXPECT_EQ(report()["slowest"]["rank"], 1);
  EXPECT_EQ(report()["slowest"]["stands_out"], true);

  // The next job follows at once, and loses a rank.
  shell(
      text("cp recordings/1.kerntime old; {} kerntime run -o recordings/%r.kerntime true; "
           "mv old recordings/1.kerntime",
           job));
  EXPECT_EQ(report()["missing_ranks"], nlohmann::json({1}));
}

INSTANTIATE_TEST_SUITE_P(Differential, Mpi4py, ::testing::Values("openmpi", "mpich"),
                         [](const auto& row) { return row.param; });

}  // namespace
}  // namespace kerntime::testing
