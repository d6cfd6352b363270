// The figures that a timer's first sentence gives.
#include "base/format.hpp"
#include "support/timed_program.hpp"

namespace kerntime::testing::steps {
namespace {

std::string headline(const char* words, const list& inside) {
  return timed(words, inside).result().headline;
}

TEST(Headlines, TheTrueFigureIsOfWhatTheLabelClaims) {
  const list more_copying{upload(6ms), kernel(4ms), sync()},
      more_computing{upload(4ms), kernel(6ms), sync()};
  EXPECT_TRUE(mentions(headline("copy", more_copying), "The copy took 6.00 ms."));
  EXPECT_TRUE(mentions(headline("kernel", more_computing), "The kernel took 6.00 ms."));
  EXPECT_TRUE(mentions(headline("kernel", {upload(6ms)}), "The copy took 6.00 ms."));
  for (const char* words : {"time", "kernel and copy"})
    EXPECT_TRUE(mentions(headline(words, more_copying), "kernels 4.00 ms, copies 6.00 ms"));
  EXPECT_TRUE(mentions(headline("kernel", {async_upload(6ms), kernel(4ms)}),
                       "kernels 4.00 ms, copies 6.00 ms"));
}

TEST(Headlines, AMemsetIsNamedOnlyWhereThereIsNoKernel) {
  const step memset = [](scripted_run& app) {
    app.copy(1ms, direction::none, host_memory::none);
    app.recorded.op_kinds.back().type = op_type::memset;
  };
  EXPECT_TRUE(mentions(headline("time", {memset, sync()}), "The memset took 1.00 ms."));
  EXPECT_TRUE(
      mentions(headline("kernel", {memset, kernel(500us), sync()}), "The kernel took 500 µs."));
}

TEST(Headlines, KernelsAreSaidToOverlapOnlyIfTheyDid) {
  const step aside = kernel(5ms, side_stream);
  EXPECT_TRUE(mentions(headline("time", {kernel(5ms), aside, sync()}),
                       "10.0 ms added up, and 5.00 ms as they overlapped"));
  for (const list& inside : {list{repeat(2, {kernel(5ms)}), sync()}, list{repeat(2, {kernel(5ms)})},
                             list{repeat(2, {upload(5ms)})}})
    EXPECT_FALSE(contains(headline("time", inside), "overlapped"));
}

TEST(Headlines, AFactorIsGivenOnlyForAWrongTimer) {
  const list inside{host(9ms), kernel(1ms), sync()};
  EXPECT_TRUE(mentions(headline("kernel", inside), "The timer read 10.0 ms, 10 times as much."));
  EXPECT_TRUE(mentions(headline("time", inside), "The timer read 10.0 ms."));
  EXPECT_TRUE(mentions(headline("time", {host(500us), kernel(1ms), sync()}), "ms, 51% more."));
}

TEST(Headlines, TheTimeThatPassedIsGivenWhereTheClockDisagrees) {
  const auto of = [](nanos length, double rate) {
    return timed("time", {host(length)}).by_cpu_time(rate).result().headline;
  };
  EXPECT_TRUE(mentions(of(91'234us, 0.5), "91.2 ms passed. The timer read 45.6 ms, 50% less."));
  EXPECT_FALSE(contains(of(91'234us, 0.95), "passed"));
  EXPECT_FALSE(contains(of(12'345ns, 0.5), "passed"));
}

TEST(Headlines, AnUnseenDivisorIsOwnedUpTo) {
  const char* doubt = "cannot tell whether it holds 50 repeats";
  EXPECT_TRUE(mentions(timed("mean", {host(91'234us)}).divided_by(50).result().headline, doubt));
  EXPECT_FALSE(contains(headline("mean", {host(91'234us)}), "cannot"));
  for (const char* label : {"time", "mean"}) {
    const timer unknown = timed(label, {kernel(91'234us), sync()}).divided_by(50).result();
    EXPECT_EQ(unknown.headline, "The kernel took 91.2 ms. The timer read 91.2 ms.") << label;
    EXPECT_EQ(verdict_of(unknown), "note: wrong-count") << label;
  }
}

TEST(Headlines, AFixNamesLinesAndGpusOnlyWhereItCan) {
  const auto unwaited = timed("kernel", {kernel(5ms)});
  EXPECT_TRUE(
      mentions(unwaited.message("unwaited-work"), "call cudaDeviceSynchronize() before line 20."));
  EXPECT_TRUE(
      mentions(timed(unwaited).stripped().message("unwaited-work"), "before the timer stops."));
  const auto cold = timed("kernel", {load(40ms), kernel(5ms), sync()});
  EXPECT_TRUE(
      mentions(timed(cold).stripped().message("one-time-cost"), "before the timer starts."));
  scripted_run macro;
  const double start = macro.read_clock(10);
  load(40ms)(macro), macro.launch(90ms);
  macro.print(text("kernel: {:.6f} ms", macro.read_clock(10) - start));
  const timer one_line = macro.analysed().timers.at(0);
  ASSERT_EQ(one_line.findings.size(), 2U);
  for (const finding& one : one_line.findings)
    EXPECT_TRUE(mentions(one.message, "before the timer st"));
}

timer printing_one_of_five(const char* words, std::size_t rank) {
  scripted_run app;
  std::vector<double> readings;
  for (const nanos length : {3'123'456ns, 9'234'567ns, 1'345'678ns, 5'456'789ns, 7'567'891ns}) {
    const double start = app.read_clock(10);
    app.launch(length), app.wait_for_device();
    readings.push_back(app.read_clock(20) - start);
  }
  std::ranges::sort(readings);
  app.print(text("{} {:.6f} ms", words, readings[rank]));
  return app.analysed().timers.at(0);
}

TEST(Headlines, OneOfManyReadingsIsSaidToBeSo) {
  EXPECT_TRUE(mentions(printing_one_of_five("best", 0).headline, "its shortest reading"));
  EXPECT_TRUE(mentions(printing_one_of_five("worst", 4).headline, "its longest reading"));
  const timer median = printing_one_of_five("median", 2);
  EXPECT_TRUE(mentions(median.headline, "its median reading"));
  EXPECT_EQ(verdict_of(median), "no fault found");
}

TEST(Headlines, TheNumberIsMarkedWhereAnotherCouldBeMeant) {
  const auto marked = [](const char* before, const char* after) {
    return timed("n", {host(91'234'500ns)})
        .printed([=](double reading) { return text("{} {:.4f} {}", before, reading, after); })
        .result()
        .number;
  };
  EXPECT_EQ(marked("512", ""), "91.2346");
  EXPECT_EQ(marked("", ""), "");
  EXPECT_EQ(marked("512,", "ms"), "");
  EXPECT_EQ(marked("3.5 ms,", "ms"), "91.2346");
}

}  // namespace
}  // namespace kerntime::testing::steps
