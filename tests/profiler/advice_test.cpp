// Predicted gains, against the same made-up program with the change made.
#include <regex>

#include "base/format.hpp"
#include "model/replay.hpp"
#include "support/gpu.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

using fixable_step = std::function<void(scripted_run&, bool fixed)>;

summary run_of(const fixable_step& step, bool fixed) {
  scripted_run app;
  for (int i = 0; i < 100; ++i) step(app, fixed);
  app.at(99).wait_for_device();
  return app.analysed();
}

void expect_advice(const fixable_step& step, std::string_view kind, u32 line) {
  const summary before = run_of(step, false);
  SCOPED_TRACE(text_report(before));
  ASSERT_FALSE(before.suggestions.empty());
  const advice& given = before.suggestions[0];
  EXPECT_EQ(std::tuple(given.kind, given.place.where.line), std::tuple(kind, line));
  const nanos after = per(run_of(step, true).time.gpu.first_to_last_work.length(), 100);
  EXPECT_NEAR(given.gain->share, 1 - ratio(after, before.loops.at(0).mean()), 0.03);
  EXPECT_NEAR(ms(given.gain->in_all), 100 * ms(given.gain->per_step), 0.001);
}

TEST(Advice, AReadBackThatStopsTheHostFromWorkingAhead) {
  expect_advice(
      [](scripted_run& app, bool fixed) {
        app.copy_bytes = 4;
        app.at(10).sampled_work(600us);
        app.at(11).launch(1ms);
        if (!fixed) app.at(12).copy(1us, direction::to_host, host_memory::pageable);
      },
      "blocking-call-in-loop", 12);
}

TEST(Advice, AGraphSavesNoSlowCallBetweenItsLaunches) {
  const summary run = run_of(
      [](scripted_run& app, bool) {
        app.at(10).call("cudaHostRegister", 2ms);
        for (int i = 0; i < 10; ++i) app.at(11).launch(1us);
      },
      false);
  EXPECT_EQ(std::ranges::count(run.suggestions, "launch-bound", &advice::kind), 0);
}

TEST(Advice, NoWorkRunsAcrossAResetOfTheDevice) {
  const summary run = run_of(source::saved, "faults.resets", "");
  ASSERT_TRUE(run.loops.at(0).replayed);
  EXPECT_TRUE(run.suggestions.empty()) << text_report(run);
}

TEST(Advice, AllocationInALoop) {
  expect_advice(
      [](scripted_run& app, bool fixed) {
        if (!fixed) app.at(10).call("cudaMalloc", 400us);
        app.at(11).launch(50us);
        app.at(12).wait_for_device();
        if (!fixed) app.at(13).call("cudaFree", 100us);
      },
      "allocation-in-loop", 10);
}

TEST(Advice, PageableCopiesAtThePinnedSpeedThatTheRunShows) {
  expect_advice(
      [](scripted_run& app, bool fixed) {
        app.at(10).copy(fixed ? 100us : 700us, direction::to_device,
                        fixed ? host_memory::pinned : host_memory::pageable);
        app.at(11).launch(300us);
        app.at(12).copy(100us, direction::to_host, host_memory::pinned);
      },
      "pageable-copies", 10);
}

TEST(Advice, CopiesThatCouldOverlap) {
  expect_advice(
      [](scripted_run& app, bool fixed) {
        app.at(10).copy(400us, direction::to_device, host_memory::pinned, true,
                        fixed ? scripted_run::non_blocking : scripted_run::legacy);
        app.at(11).launch(600us);
      },
      "copies-could-overlap", 10);
}

TEST(Advice, HostCodeThatStarvesTheGpu) {
  expect_advice(
      [](scripted_run& app, bool fixed) {
        if (!fixed) app.at(10).sampled_work(3ms);
        app.at(11).launch(1ms);
      },
      "host-work", 10);
}

TEST(Advice, HalvingADominantKernel) {
  expect_advice(
      [](scripted_run& app, bool fixed) {
        app.at(10).launch(fixed ? 2ms : 4ms, scripted_run::legacy, "large");
        app.at(11).launch(1ms);
      },
      "dominant-kernel", 10);
}

TEST(Advice, AWaitThatCostsNothingIsNoFault) {
  const summary run = run_of(
      [](scripted_run& app, bool) {
        for (const char* name : {"a", "b", "c"}) app.at(10).launch(1ms, scripted_run::legacy, name);
        app.at(11).wait_for_device();
      },
      false);
  EXPECT_TRUE(run.suggestions.empty());
  EXPECT_TRUE(mentions(text_report(run), "No change"));
}

TEST(Advice, WaitsThatTheDataNeedsStay) {
  const fixable_step downloads = [](scripted_run& app, bool) {
    app.at(10).sampled_work(1ms);
    app.at(11).launch(1ms, scripted_run::blocking);
    for (const u32 stream : {scripted_run::blocking, scripted_run::non_blocking})
      app.at(12).copy(10us, direction::to_host, host_memory::pinned, true, stream);
    app.at(13).wait_for_stream(scripted_run::non_blocking);
    app.at(14).wait_for_stream(scripted_run::blocking);
  };
  const fixable_step managed = [](scripted_run& app, bool) {
    app.at(9).call("cudaMallocManaged", 1us);
    app.at(10).sampled_work(1ms);
    app.at(11).launch(1ms);
    app.at(12).wait_for_device();
  };
  for (const fixable_step& step : {downloads, managed})
    EXPECT_EQ(run_of(step, false).suggestions.at(0).kind, "host-work");
}

TEST(Advice, WaitingForOtherRanksIsNotHostWork) {
  const summary run = run_of(
      [](scripted_run& app, bool) {
        app.at(10).launch(1ms);
        app.at(11).wait_for_device();
        const nanos now = app.rows.threads[0].calls.back().end();
        app.rows.threads[0].spans.push_back({{now, 30ms}, span_type::mpi});
        app.at(12).sampled_work(30ms);
      },
      false);
  EXPECT_TRUE(run.suggestions.empty()) << text_report(run);
}

// Either change alone would hide the host's work behind the GPU's.
TEST(Advice, GainsThatOverlapAreNotAdded) {
  const summary run = run_of(
      [](scripted_run& app, bool) {
        app.at(10).sampled_work(1ms);
        app.at(11).launch(1ms, scripted_run::legacy, "a");
        app.at(12).launch(1ms, scripted_run::legacy, "b");
        app.at(13).wait_for_device();
      },
      false);
  ASSERT_EQ(run.suggestions.size(), 1U);
  EXPECT_NEAR(run.suggestions[0].gain->share, 1.0 / 3, 0.01);
}

TEST(Advice, SaysWhenATimerReliesOnTheWait) {
  for (const bool times_each_step : {true, false}) {
    scripted_run app;
    double start = app.read_clock(5);
    for (int i = 0; i < 100; ++i) {
      app.at(10).sampled_work(600us);
      if (times_each_step) start = app.read_clock(11);
      app.at(12).launch(1ms + i * 1013ns);
      app.at(13).wait_for_device();
      if (times_each_step) app.print(text("step: {:.6f} ms", app.read_clock(14) - start));
    }
    if (!times_each_step) app.print(text("all: {:.6f} ms", app.read_clock(20) - start));
    const advice given = app.analysed().suggestions.at(0);
    EXPECT_EQ(given.kind, "blocking-call-in-loop");
    EXPECT_EQ(contains(given.message, "The timer that stops at line 14"), times_each_step);
    EXPECT_EQ(contains(given.message, "timer"), times_each_step);
  }
}

TEST(Advice, NoneIsAboutTheInsideOfALibrarysBenchmark) {
  const summary run = run_of(source::saved, "shapes.library_benchmarks", "");
  ASSERT_EQ(run.suggestions.size(), 1U);
  EXPECT_EQ(run.suggestions[0].kind, "dominant-kernel");
}

TEST(Advice, SaysWhenEventsAreReadAfterTheWait) {
  for (const auto& [name, reads] :
       {std::pair("sweep_of_means", true), {"idle_before_each", false}}) {
    const advice given = run_of(source::saved, text("shapes.{}", name), "").suggestions.at(0);
    EXPECT_EQ(given.kind, "blocking-call-in-loop");
    EXPECT_EQ(contains(given.message, "Events are read after"), reads) << name;
    EXPECT_FALSE(contains(given.message, "timer"));
  }
}

TEST(Advice, CopiesAloneHaveNoKernelsToOverlap) {
  const summary run = run_of(
      [](scripted_run& app, bool) {
        app.at(10).copy(1ms, direction::to_device, host_memory::pinned);
        app.at(11).copy(1ms, direction::to_host, host_memory::pinned);
      },
      false);
  EXPECT_TRUE(run.suggestions.empty()) << text_report(run);
}

TEST(Advice, WhatWouldHelpALoopThatTheGpuLimits) {
  const auto says = [](const fixable_step& step, const char* words) {
    std::string report = text_report(run_of(step, false));
    return mentions(std::regex_replace(report, std::regex("\\s+"), " "), words);
  };
  EXPECT_TRUE(says([](auto& app, bool) { app.at(10).launch(1ms); }, "Only quicker kernels"));
  EXPECT_TRUE(
      says([](auto& app, bool) { app.at(10).copy(1ms, direction::on_device, host_memory::none); },
           "Only moving less data"));
}

TEST(Advice, ALesserLoopBesideAGraphIsTheWarmUpForItsCapture) {
  for (const bool has_graph : {false, true}) {
    scripted_run app;
    for (int i = 0; i < 1000; ++i) {
      for (const u32 line : {10U, 11U, 12U})
        app.at(line).launch(3us, scripted_run::legacy, "small", 10us);
    }
    for (int i = 0; i < 100; ++i) app.at(20).launch(1ms);
    if (has_graph) app.recorded.call_kinds.back().name = app.string("cudaGraphLaunch");
    app.at(30).wait_for_device();
    EXPECT_EQ(has_advice(app.analysed(), "launch-bound"), !has_graph);
  }
}

TEST(Advice, RareHostWorkIsNotSaidToBeInEachStep) {
  int step = 0;
  const summary run = run_of(
      [&](scripted_run& app, bool) {
        if (++step % 20 == 10) app.at(10).sampled_work(30ms);
        app.at(11).launch(100us);
      },
      false);
  // The first pause falls in the warm-up, so the steady steps hold only four.
  EXPECT_TRUE(mentions(run.suggestions.at(0).message, "for 30.0 ms, once in 23 steps"));
  EXPECT_FALSE(contains(text_report(run_of(source::saved, "train", "")), "ms, once in"));
}

TEST(Advice, ALaunchBoundLoopIsNamedInsideTheFunctionThatHoldsIt) {
  scripted_run app;
  app.called_from = 90;
  app.at(5).wait_for_device();
  for (int i = 0; i < 1000; ++i) {
    for (const u32 line : {10U, 11U, 12U})
      app.at(line).launch(1us, scripted_run::legacy, "kernel", line == 11 ? 12us : 10us);
  }
  app.at(20).wait_for_device();
  const advice given = app.analysed().suggestions.at(0);
  EXPECT_EQ(std::pair(given.kind, given.place.where.line),
            std::pair(std::string("launch-bound"), 11U));
}

TEST(Replay, WorkThatWaitsForRoomOnTheGpuIsNotHeldByTheHost) {
  const summary run = run_of(source::saved, "shapes.many_streams", "");
  EXPECT_EQ(run.loops.at(0).replayed.value().bound(), critical_part::type::kernel);
  EXPECT_EQ(std::ranges::count(run.suggestions, "launch-bound", &advice::kind), 0);
}

TEST(Replay, WithNothingChangedItGivesTheRecordedTimes) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const stored_run stored = open_bytes(file_of(random_run(seed, 200)));
    const slice_cursor slices(stored);
    const run_index run(slices);
    const user_lines lines(run.recorded);
    const auto graph =
        graph_of(run, lines, {0, {}, {0ns, run.recorded.run.wall}, false, [](const slice&) {
                                return std::vector<nanos>();
                              }});
    const replay again(graph.value());
    const nanos origin = graph->calls[0].recorded.start;
    for (u32 i = 0; i < graph->ops.size(); ++i)
      ASSERT_EQ(again.time_of_op(i).start + origin, graph->ops[i].recorded.start) << seed;
    for (u32 i = 0; i < graph->calls.size(); ++i)
      ASSERT_EQ(again.time_of_call(i).end + origin, graph->calls[i].recorded.end) << seed;
    nanos along_path{};
    for (const critical_part& part : again.critical_path(run.recorded)) along_path += part.length;
    EXPECT_EQ(along_path, again.length()) << seed;
  }
}

}  // namespace
}  // namespace kerntime::testing
