// Finding steps and charging lines, on made-up programs.
#include "base/format.hpp"
#include "support/gpu.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

summary looping(int count, const std::function<void(scripted_run&, int)>& step) {
  scripted_run app;
  for (int i = 0; i < count; ++i) step(app, i);
  app.at(99).wait_for_device();
  return app.analysed();
}

const line_summary& line_numbered(const std::vector<line_summary>& lines, u32 number) {
  const auto found =
      std::ranges::find(lines, number, [](auto& line) { return line.place.where.line; });
  if (found == lines.end()) throw std::runtime_error(text("no line {}", number));
  return *found;
}

void layers(scripted_run& app, int count) {
  for (int layer = 0; layer < count; ++layer) {
    app.at(11).launch(100us, scripted_run::legacy, "attend");
    app.at(12).launch(100us, scripted_run::legacy, "mix");
  }
}

TEST(Steps, AnInnerLoopOfLayersIsNotTheStep) {
  for (const int depth : {2, 12, 40}) {
    const summary run = looping(100, [&](scripted_run& app, int) {
      layers(app, depth);
      app.at(14).wait_for_device();
    });
    EXPECT_EQ(run.loops.at(0).found.count, 100U) << depth;
    EXPECT_NEAR(ms(run.loops[0].median), 0.202 * depth, 0.01);
  }
}

TEST(Steps, TheLastEndsBeforeTheExit) {
  const summary run = run_of(source::saved, "basic_timers.planted_ledger", "");
  EXPECT_LE(run.loops.at(0).whole().end, run.run.wall - run.time.host[category::exit]);
}

TEST(Steps, EpochsAreNotSteps) {
  const summary run = looping(12, [](scripted_run& app, int) {
    for (int batch = 0; batch < 50; ++batch) layers(app, 1);
    app.at(14).wait_for_device();
  });
  EXPECT_EQ(run.loops.at(0).found.count, 600U);
}

TEST(Steps, OccasionalWorkIsNoOuterLoopAndItsStepsAreNamed) {
  const summary run = looping(1000, [](scripted_run& app, int i) {
    if (i == 0) {
      app.quote(11, "  attend<<<1, 1>>>();");
      app.quote(20, "  if (i % 20 == 19) evaluate<<<1, 1>>>();");
    }
    layers(app, 1);
    if (i % 20 == 19) app.at(20).launch(5ms, scripted_run::legacy, "evaluate");
  });
  const loop_summary& steps = run.loops.at(0);
  EXPECT_EQ(std::tuple(steps.found.count, steps.slow_count), std::tuple(1000U, 49U));
  EXPECT_EQ(steps.slow_steps.at(0).when.number % 20, 19U);
  EXPECT_TRUE(mentions(text_report(run), "app.cu:20, which most steps do not run,"));
}

TEST(Steps, KernelsThatChangeWithTheSizeDoNotHideTheLoop) {
  const summary run = looping(90, [](scripted_run& app, int i) {
    app.at(11).launch(50us * (1 + i % 3), scripted_run::legacy, text("product_{}", i % 3));
    app.at(12).launch(20us);
  });
  EXPECT_EQ(run.loops.at(0).found.count, 90U);
}

TEST(Steps, AHostThatRunsAheadDoesNotShortenThem) {
  const summary run = looping(50, [](scripted_run& app, int) { app.at(11).launch(2ms); });
  const loop_summary& steps = run.loops.at(0);
  EXPECT_EQ(steps.median, 2001us);
  EXPECT_EQ(steps.replayed->bound(), critical_part::type::kernel);
}

TEST(Steps, EarlierWorkIsNoPartOfThemWhetherAheadOrBeside) {
  for (const u32 stream : {scripted_run::legacy, scripted_run::non_blocking}) {
    const summary run = looping(500, [&](scripted_run& app, int i) {
      if (i == 0) app.at(10).launch(1s, stream, "long");
      app.at(11).launch(1ms);
    });
    EXPECT_NEAR(ms(run.loops.at(0).mean()), 1, 0.01) << stream;
  }
}

TEST(Steps, WarmUpIsKeptApart) {
  const summary run = looping(50, [](scripted_run& app, int i) {
    app.at(11).launch(1ms);
    app.host_work(i < 2 ? 300ms : 0ms);
    app.at(12).wait_for_device();
  });
  EXPECT_EQ(run.loops.at(0).found.warm_up, 2U);
  EXPECT_NEAR(ms(run.loops[0].mean()), 1, 0.01);
}

TEST(Steps, ARangeThatNamesTheStepMarksIt) {
  const summary run = looping(6, [](scripted_run& app, int i) {
    app.range(text("step {}", i), [&] { layers(app, 200); });
  });
  EXPECT_EQ(std::tuple(run.loops.at(0).found.count, run.loops[0].range), std::tuple(6U, "step 0"));
}

TEST(Steps, EachPhaseIsALoopOfItsOwn) {
  const summary run = looping(70, [](scripted_run& app, int i) {
    app.at(i < 30 ? 10 : 20).launch(i < 30 ? 1ms : 2ms);
    app.at(i < 30 ? 11 : 21).wait_for_device();
  });
  ASSERT_EQ(run.loops.size(), 2U);
  EXPECT_EQ(std::tuple(run.loops[0].found.count, run.loops[1].found.count), std::tuple(40U, 30U));
}

TEST(Steps, ALoopThatWasRecordedInPartSaysSo) {
  for (const char* name : {"window", "faults.killed"}) {
    const summary run =
        summarise(open_recording(source_folder() / text("tests/recordings/{}.kerntime", name)));
    EXPECT_TRUE(run.loops.at(0).may_be_longer) << name;
    EXPECT_TRUE(mentions(text_report(run), "At least "));
  }
}

TEST(Steps, ARunWithNoLoopIsOneStep) {
  const summary run = looping(1, [](scripted_run& app, int) { app.at(10).launch(5ms); });
  EXPECT_FALSE(run.loops.at(0).found.mark);
  EXPECT_NEAR(ms(run.loops[0].median), 5, 0.01);
  EXPECT_TRUE(mentions(text_report(run), "has no loop"));
}

TEST(Lines, AddUpToTheStepAndAGapGoesToItsSamples) {
  const summary run = looping(50, [](scripted_run& app, int) {
    app.at(10).launch(1ms);
    app.at(11).wait_for_device();
    app.at(12).sampled_work(3ms);
    app.at(13).sampled_work(1ms);
  });
  const loop_summary& steps = run.loops.at(0);
  line_cost sum;
  for (const line_summary& line : steps.lines) sum += line;
  EXPECT_EQ(sum.host, steps.steady.elapsed.length());
  EXPECT_EQ(sum.gpu_idle + steps.gpu_busy, sum.host);
  EXPECT_NEAR(ms(per(line_numbered(steps.lines, 12).gpu_idle, steps.measured)), 3, 0.01);
  EXPECT_EQ(line_numbered(run.lines, 10).gpu_work, 50ms);
  EXPECT_EQ(line_numbered(run.lines, 10).launches, 50U);
}

TEST(Lines, ADiffFollowsTheirTextAndIgnoresTheCountOfSteps) {
  const workspace folder;
  for (const auto& [file, count, line, length] :
       {std::tuple("old", 50, 10U, 1ms), std::tuple("new", 200, 14U, 2ms)}) {
    scripted_run app;
    app.quote(line, "  solve<<<1, 1>>>();");
    app.quote(line + 1, "  smooth<<<1, 1>>>();");
    for (int i = 0; i < count; ++i) {
      app.at(line).launch(length, scripted_run::legacy, "solve");
      app.at(line + 1).launch(1ms, scripted_run::legacy, "smooth");
    }
    app.wait_for_device();
    write_file(folder / file, file_of(app.finish()));
  }
  const std::string rows = folder.shell("kerntime diff --format csv old new").out;
  EXPECT_TRUE(mentions(rows, "\"solve<<<1, 1>>>(); (GPU)\",\"slower"));
  EXPECT_TRUE(mentions(rows, "\"smooth<<<1, 1>>>(); (GPU)\",\"same"));
}

TEST(Steps, ACompilersTrialsAreNoLoop) {
  for (const auto& [name, has_loop] : {std::pair("TSL:XlaCompile:#f#", false), {"solving", true}}) {
    scripted_run app;
    app.range(name, [&] {
      for (int i = 0; i < 20; ++i) app.at(10).launch(1ms), app.at(11).wait_for_device();
    });
    EXPECT_EQ(app.analysed().loops.at(0).found.mark.has_value(), has_loop);
  }
}

TEST(Lines, AnotherThreadCountsOnlyWhileItUsesCuda) {
  scripted_run app;
  app.at(10).launch(2ms), app.at(11).wait_for_device();
  app.host_work(100ms);
  app.switch_to_thread(1);
  app.at(20).launch(1ms), app.at(21).wait_for_device();
  const summary run = app.analysed();
  nanos host{};
  for (const line_summary& line : run.lines) host += line.host;
  EXPECT_NEAR(ms(host), ms(run.run.wall) + 1, 0.1);
  EXPECT_TRUE(mentions(text_report(run), "added up over 2 threads"));
}

TEST(Lines, AGapWithoutSamplesIsSaidToLieBetweenTwoLines) {
  const summary run = looping(50, [](scripted_run& app, int) {
    app.at(10).launch(1ms);
    app.host_work(3ms);
    app.at(15).wait_for_device();
  });
  EXPECT_NEAR(ms(line_numbered(run.lines, 10).unplaced), 150, 0.1);
  EXPECT_TRUE(mentions(run.suggestions.at(0).message, "between this line and line 15"));
}

}  // namespace
}  // namespace kerntime::testing
