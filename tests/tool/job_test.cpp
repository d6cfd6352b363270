// Jobs of several ranks: under real Open MPI, and under other launchers' variables.
#include "session/job/job.hpp"

#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "support/gpu.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

using nlohmann::json;

const std::string mpirun =
    "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 mpirun --oversubscribe "
    "--bind-to none --mca pml ob1 --mca btl self,vader --mca mpi_yield_when_idle 1";

class Job : public ::testing::Test, protected workspace {
 protected:
  json report(const std::string& files = "out/*.kerntime", int status = 0) {
    const outcome ran = shell("kerntime report --format json " + files);
    EXPECT_EQ(ran.status, status) << ran.err;
    return json::parse(ran.out);
  }

  void run_ranks(int size, const std::string& job = "1") {
    shell(
        text("for r in $(seq 0 {}); do SLURM_JOB_ID={} SLURM_PROCID=$r SLURM_STEP_NUM_TASKS={} "
             "kerntime run -o out/%r.kerntime one_timer; done",
             size - 1, job, size));
  }

  static void expect_gpu_job(const json& job) {
    EXPECT_EQ(job["complete"], true);
    EXPECT_EQ(job["slowest"]["rank"], 1);
    EXPECT_EQ(job["slowest"]["ledger"].at(0)["name"], "kernel-wait");
    EXPECT_EQ(job["slowest"]["kernels"].at(0)["name"], "spin");
    ASSERT_EQ(job["timers"].size(), 1U);
    EXPECT_EQ(job["timers"][0]["ranks"].size(), 4U);
    EXPECT_EQ(job["timers"][0]["findings"].at(0)["kind"], "unwaited-work");
  }
};

TEST_F(Job, UnderOpenMpiTheRankThatTheOthersWaitForIsNamed) {
  KERNTIME_NEEDS_TOOL("ranks");
  const outcome ran = shell(mpirun + " -n 4 kerntime run -o 'out/%r.kerntime' ranks");
  ASSERT_EQ(ran.status, 0) << ran.err;
  EXPECT_TRUE(mentions(ran.err, "kerntime report out/*.kerntime\n"));
  EXPECT_EQ(ran.err.find("kerntime:"), ran.err.rfind("kerntime:"));
  const json job = report();
  EXPECT_EQ(job["complete"], true);
  EXPECT_EQ(job["slowest"]["rank"], 2);
  EXPECT_EQ(job["slowest"]["ledger"].at(0)["name"], "host-code");
  EXPECT_GT(job["ranks"][0]["waiting_ns"], 500e6);
  ASSERT_EQ(job["timers"].size(), 1U) << job["timers"];
  EXPECT_EQ(job["timers"][0]["ranks"], json({0, 1, 2, 3}));
  EXPECT_EQ(job["timers"][0]["findings"].size(), 1U);
  EXPECT_EQ(shell("kerntime report out/* | grep -c cpu-clock").out, "1\n");
  EXPECT_EQ(shell("kerntime report --fail-on wrong out/*").status, 1);

  const outcome unsaved = shell(mpirun + " -n 2 kerntime ranks");
  EXPECT_TRUE(mentions(unsaved.err, "This is rank 0 of 2"));
  EXPECT_EQ(unsaved.err.find("Where "), unsaved.err.rfind("Where "));
}

TEST_F(Job, EachLaunchersRankNamesTheFile) {
  for (const auto& [variables, rank] :
       {std::pair("SLURM_PROCID=3 SLURM_STEP_NUM_TASKS=8", 3),
        {"PMI_RANK=4 PMI_SIZE=8", 4},
        {"SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=2 OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8", 5},
        {"SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 RANK=6 WORLD_SIZE=8", 6},
        {"RANK=0 WORLD_SIZE=1 OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2", 1},
        {"RANK=0 WORLD_SIZE=2 PMI_RANK=2 PMI_SIZE=4", 2},
        // Whichever was set further in counts.
        {"RANK=0 LOCAL_RANK=0 WORLD_SIZE=8 timeout 9 env PMI_RANK=7 PMI_SIZE=8", 7},
        {"PMI_RANK=1 PMI_SIZE=2 timeout 9 env RANK=9 WORLD_SIZE=16", 9}}) {
    const outcome ran = shell(text("{} kerntime run -o '%h/100%%-%r.%p' true", variables));
    EXPECT_EQ(ran.err, "");
    EXPECT_EQ(report(text("$(uname -n)/100%-{}.[0-9]*", rank))["job"]["rank"], rank);
  }
  // A batch script is not a rank.
  EXPECT_TRUE(
      mentions(shell("SLURM_PROCID=0 SLURM_NTASKS=8 kerntime run -o a true").err, "Where "));
}

TEST_F(Job, NamesThatWouldLoseRecordingsAreRefusedBeforeRunning) {
  for (const auto& [start, words] :
       {std::pair("PMI_RANK=1 PMI_SIZE=2 kerntime run -o run10", "all 2 ranks would write"),
        {"kerntime run -o %r", "no launcher has set one"}}) {
    const outcome refused = shell(text("{} touch ran", start));
    EXPECT_EQ(refused.status, 125);
    EXPECT_TRUE(mentions(refused.err, words));
    EXPECT_FALSE(fs::exists(*this / "ran"));
  }
  EXPECT_EQ(shell("PMI_RANK=1 PMI_SIZE=2 kerntime run -o rank001 true").status, 0);
}

TEST_F(Job, MissingDamagedAndStaleRanksAreNamedAndTheRestReported) {
  run_ranks(7, "earlier");
  run_ranks(6);
  EXPECT_TRUE(mentions(report()["left_out"].at(0), "'out/6.kerntime' is from an earlier job"));
  EXPECT_EQ(report("out/6.kerntime out/[0-5].kerntime")["ranks"].size(), 6U);
  shell(
      "rm out/{3,6}.kerntime; echo {rubbish >out/0.kerntime; cp out/1.kerntime out/copy.kerntime");
  const json job = report("out/*", 2);
  EXPECT_EQ(job["missing_ranks"], json({0, 3}));
  EXPECT_EQ(job["ranks"].size(), 4U);
  EXPECT_EQ(job["complete"], false);
  const std::string words = shell("kerntime report out/*").out;
  for (const char* part :
       {"4 of 6 ranks", "ranks 0, 3", "'out/0.kerntime' is not", "second recording of rank 1"})
    EXPECT_TRUE(mentions(words, part));
  EXPECT_TRUE(mentions(shell("kerntime report --format csv out/*").out, "\n3,,\"missing\","));
}

TEST_F(Job, SlurmsInteractiveShellIsNoRank) {
  const std::string step = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1234 ";
  EXPECT_TRUE(
      mentions(shell(step + "SLURM_TASK_PID=$$ kerntime run -o a.kerntime true").err, "Where "));
  EXPECT_EQ(shell(step + "sh -c 'SLURM_TASK_PID=$$ exec kerntime run -o a.kerntime true'").status,
            125);
}

TEST_F(Job, WithoutAnIdAPauseTellsJobsApart) {
  for (const char* launcher :
       {"PMI_SIZE=2 PMI_RANK", "TORCHELASTIC_RUN_ID=none WORLD_SIZE=2 RANK"}) {
    shell(text("rank() {{ {}=$1 kerntime run -o out/%r.kerntime true; }}; rank 0 & rank 1; wait",
               launcher));
    EXPECT_EQ(report()["complete"], true);
    shell(text("sleep 1; {}=0 kerntime run -o out/%r.kerntime true", launcher));
    EXPECT_EQ(report()["missing_ranks"], json({1}));
    EXPECT_TRUE(mentions(report()["left_out"].at(0), "'out/1.kerntime' is from an earlier job"));
  }
}

TEST_F(Job, WhenARankCrashesTheOthersAreKeptAndNoneIsCalledSlow) {
  KERNTIME_NEEDS_TOOL("ranks");
  EXPECT_NE(shell(mpirun + " -n 4 kerntime run -o 'out/%r.kerntime' ranks crash").status, 0);
  const json job = report();
  EXPECT_GE(job["ranks"].size(), 2U);
  EXPECT_TRUE(job["slowest"].is_null());
  EXPECT_TRUE(mentions(job["notices"].dump(),
                       R"("message":"The program was ended by SIGKILL.","ranks":[2])"));
}

// Gloo's waits cannot be seen, so both ranks seem to work for as long.
TEST_F(Job, UnderTorchrunTheRankWithMoreGpuWorkIsNamed) {
  const json slowest = report("$S/tests/recordings/torchrun_gloo.*")["slowest"];
  EXPECT_EQ(slowest["rank"], 1);
  EXPECT_TRUE(slowest["stands_out"] && slowest["by_gpu_work"]);
  EXPECT_TRUE(mentions(slowest["kernels"].at(0)["name"], "gemm"));
}

job_summary scripted_job(const std::function<void(scripted_run&, u32)>& script) {
  job_builder job;
  for (u32 rank = 0; rank < 4; ++rank) {
    scripted_run run;
    script(run, rank);
    summary analysed = run.analysed();
    analysed.place = {rank, 4, "host", "job"};
    analysed.run.started_unix_ns = rank * 3'600'000'000'000;  // the hosts' clocks are hours apart
    job.add("file", analysed);
  }
  return std::move(job).finish();
}

TEST(ScriptedJob, TimeInNcclKernelsIsWaiting) {
  const auto with_straggler = [](nanos extra) {
    return scripted_job([extra](scripted_run& run, u32 rank) {
      run.launch(100ms + (rank == 3 ? extra : 0ns), scripted_run::legacy, "forward");
      run.launch(1ms + (rank == 3 ? 0ns : extra), scripted_run::legacy, "ncclDevKernel_AllReduce");
      run.wait_for_device();
    });
  };
  const job_summary job = with_straggler(50ms);
  EXPECT_EQ(job.wall.least, job.wall.most);
  EXPECT_EQ(job.slowest->rank, 3U);
  EXPECT_EQ(job.slowest->kernels.at(0).name, "forward");
  EXPECT_EQ(job.slowest->ledger_lines.at(0).name, "kernel-wait");
  EXPECT_FALSE(with_straggler(4ms).slowest->stands_out);
}

TEST(ScriptedJob, ThePrintingRanksLabelSpeaksForTheSilentOnes) {
  const auto labelled = [](const char* label) {
    return scripted_job([label](scripted_run& run, u32 rank) {
      const double began = run.read_clock(10);
      run.launch(20ms);
      const double took = run.read_clock(12) - began;
      if (rank == 1) run.print(text("{}: {:.6f} ms", label, took));
      run.wait_for_device();
    });
  };
  EXPECT_EQ(labelled("kernel time").wrong_timers(), 1U);
  const job_summary excused = labelled("launch overhead");
  EXPECT_EQ(excused.wrong_timers(), 0U);
  EXPECT_EQ(excused.timers.at(0).ranks, (std::vector<u32>{1, 0, 2, 3}));
}

TEST_F(Job, KeptRanksOfAGpuProgramMakeOneReport) {
  expect_gpu_job(report("$S/tests/recordings/gpu_ranks.*"));
}

class GpuJob : public Job {
 protected:
  void SetUp() override { KERNTIME_NEEDS_GPU(); }
};

TEST_F(GpuJob, UnderOpenMpiTheLongerKernelIsNamed) {
  KERNTIME_NEEDS_TOOL("gpu_ranks");
  const outcome ran = shell(
      mpirun +
      " -n 4 kerntime run -o out/gpu_ranks.%r.kerntime gpu_ranks"
      " && { [ -z \"$KERNTIME_SAVE_RECORDINGS\" ] || cp out/* \"$KERNTIME_SAVE_RECORDINGS\"; }");
  ASSERT_EQ(ran.status, 0) << ran.err;
  expect_gpu_job(report());
}

}  // namespace
}  // namespace kerntime::testing
