// The logic of `kerntime compare`, against scripted commands.
#include <random>

#include "compare/commands/trials.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

// The commands are programs that every machine has, so that they need no shell.
constexpr const char* first = "/bin/sh";
constexpr const char* second = "/bin/cat";

class scripted_executor : public executor {
 public:
  execution run(const std::string& command, bool /*keep_output*/) override {
    history.push_back(command);
    const duration took =
        times[command] * std::exp(noise * normal_(random_) + drift * (clock / 1s));
    clock += took;
    return {took, took / 2, 0, "", outputs[command]};
  }
  summary run_recorded(const std::string& command) override { return recorded(command); }
  duration now() override { return clock; }
  bool stop_requested() override { return history.size() > stop_after; }

  std::map<std::string, duration> times{{first, 50ms}, {second, 50ms}, {"", 1ms}};
  std::map<std::string, std::string> outputs;
  std::function<summary(const std::string&)> recorded;
  std::vector<std::string> history;
  double noise = 0, drift = 0;
  std::size_t stop_after = SIZE_MAX;
  duration clock{};

 private:
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
};

summary cuda_run(nanos startup, nanos host, nanos kernel) {
  scripted_run run;
  run.start_cuda(startup);
  run.host_work(host);
  run.launch(kernel);
  run.wait_for_device();
  return run.analysed();
}

class Trials : public ::testing::Test {
 protected:
  Trials() {
    plan_.commands = {first, second};
    plan_.record = false;
  }
  comparison compare() {
    runner_.clock = {};
    return compare_commands(plan_, runner_, [](double, const std::string&) {});
  }

  compare_plan plan_;
  scripted_executor runner_;
};

TEST_F(Trials, TiesIdenticalCommandsUnderDriftAndTellsOthersApart) {
  runner_.noise = 0.03;
  runner_.drift = 0.005;
  int false_alarms = 0, found = 0;
  for (int trial = 0; trial < 100; ++trial) {
    runner_.times[second] = 50ms;
    false_alarms += compare().commands[1].speedup.measurable ? 1 : 0;
    runner_.times[second] = 45ms;
    found += compare().commands[1].speedup.measurable ? 1 : 0;
  }
  EXPECT_LE(false_alarms, 5);
  EXPECT_GE(found, 95);
}

TEST_F(Trials, SaysWhatEndedIt) {
  EXPECT_EQ(compare().ended, stop_reason::precision);
  runner_.noise = 0.5;
  EXPECT_EQ(compare().ended, stop_reason::time_limit);
  EXPECT_LT(runner_.clock, 22s);
  runner_.times[first] = 10min;
  EXPECT_EQ(compare().commands[0].time.samples.size(), 3U);
  plan_.least_runs = plan_.most_runs = 17;
  EXPECT_EQ(compare().commands[1].time.samples.size(), 17U);
  runner_.stop_after = runner_.history.size() + 8;
  const comparison cut_short = compare();
  EXPECT_EQ(cut_short.ended, stop_reason::interrupted);
  EXPECT_EQ(cut_short.commands[0].time.samples.size(), 3U);
}

TEST_F(Trials, PreparesEveryRunAndTakesTheShellOff) {
  plan_.commands = {first, "a | b"};
  plan_.prepare = {"one", "two"};
  runner_.times.insert({{"a | b", 26ms}, {"one", 1s}, {"two", 1s}});
  plan_.least_runs = plan_.most_runs = 4;
  const comparison found = compare();
  EXPECT_DOUBLE_EQ(found.commands[1].speedup.value, 2);
  EXPECT_EQ(std::ranges::count(runner_.history, "two"), 5);
  EXPECT_EQ(*std::prev(std::ranges::find(runner_.history, "a | b")), "two");
}

TEST_F(Trials, EstimatesLeaveOutStartUpAndThenAllButKernels) {
  plan_.record = true;
  runner_.times = {{first, 1000ms}, {second, 400ms}};
  runner_.recorded = [](const std::string& command) {
    summary run = cuda_run(600ms, 90ms, 10ms);  // a start-up longer than the timed runs' whole
    run.used_cuda = command == second;
    return run;
  };
  const command_result gpu = compare().commands[1];
  EXPECT_DOUBLE_EQ(gpu.speedup.value, 2.5);
  EXPECT_NEAR(gpu.speedup_without_startup, 10, 0.3);
  EXPECT_NEAR(gpu.ratio_to_kernel_time, 100, 0.1);

  runner_.recorded = [](const std::string&) {
    summary run = cuda_run(300ms, 90ms, 10ms);
    run.notices.push_back({"lost-records", "CUPTI dropped some."});
    return run;
  };
  EXPECT_EQ(compare().commands[1].ratio_to_kernel_time, 0);
}

TEST_F(Trials, OneCommandsSpreadIsTracedToItsLedgerLine) {
  plan_.commands = {first};
  plan_.record = true;
  runner_.times[first] = 400ms;
  int runs = 0;
  runner_.recorded = [&](const std::string&) {
    return cuda_run(100ms + 10ms * runs++, 660ms, 10ms);
  };
  const recorded_account account = compare().commands[0].recorded;
  EXPECT_EQ(account.ledger.at(0).name, "host-code");
  EXPECT_EQ(account.ledger.at(1).name, "cuda-startup");
  EXPECT_NEAR(account.ledger[1].share_of_spread, 1, 0.01);
  EXPECT_NEAR(account.tracing.value, 2, 0.02);
}

TEST_F(Trials, DifferentOutputsGiveNoSpeedUp) {
  plan_.check_output = true;
  plan_.warmup = 0;
  EXPECT_FALSE(compare().outputs_checked);  // nothing agrees with nothing
  runner_.outputs = {{first, "sum 7\n"}, {second, "sum 8\n"}};
  const comparison found = compare();
  EXPECT_EQ(found.ended, stop_reason::mismatch);
  EXPECT_EQ(found.commands[1].speedup.value, 0);
}

TEST(OutputCheck, AllowsOnlyWhatItIsToldTo) {
  const output_rules lenient{1e-4, {"time"}};
  EXPECT_EQ(find_output_mismatch("time 1\nx=-1.00001,2e3\n", "x=-1.00002,2000.01\ntime 9", lenient),
            "");
  EXPECT_TRUE(
      mentions(find_output_mismatch("a\n1.00001\n", "a\n1.00002\n", {}), "line 2 is \"1.00002\""));
  EXPECT_EQ(find_output_mismatch("x: 10.0000", "x:  9.9999", lenient), "");
  EXPECT_FALSE(has_lines_to_check("time 1, result 3\n", lenient));
  for (const auto& [expected, actual] : {std::pair("count 1000001", "count 1000002"),
                                         {"1.0", "1.001"},
                                         {"123456e7ab", "123457e7ab"},
                                         {"1.0", "nan"},
                                         {"1.0", "-1.0"},
                                         {"1.0 a", "1.0"},
                                         {"a\nb", "a"},
                                         {"a", "a\nb"},
                                         {"-", "."}})
    EXPECT_NE(find_output_mismatch(expected, actual, lenient), "") << expected << " and " << actual;
}

}  // namespace
}  // namespace kerntime::testing
