// `kerntime diff`, on real results of kerntime, nvbench and Google Benchmark.
#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "compare/saved/difference.hpp"
#include "results/json_file.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

using nlohmann::json;

class Diff : public ::testing::Test, protected workspace {
 protected:
  Diff() { shell("cp $S/tests/recordings/*.json ."); }

  json diff(const std::string& files, int status) {
    const outcome ran = shell("kerntime diff --fail-above 2% --format json " + files);
    EXPECT_EQ(ran.status, status) << ran.out << ran.err;
    return json::parse(ran.out);
  }

  // Saves a changed copy as new.json.
  void edit(const std::string& file, const std::function<void(json&)>& change) {
    json all = read_json(*this / file);
    change(all);
    write_file(*this / "new.json", all.dump());
  }

  static std::string column(const json& rows, const char* key) {
    std::vector<std::string> cells;
    for (const json& row : rows) cells.push_back(row.at(key));
    return joined(cells, ",");
  }
};

TEST_F(Diff, TheGatePassesAnotherProcessAndCatchesFivePercent) {
  EXPECT_FALSE(
      contains_any(column(diff("regressions.json regressions.again.json", 0)["changes"], "verdict"),
                   {"slower", "faster"}));
  const json slower = diff("regressions.json regressions.slower.json", 1)["changes"];
  EXPECT_TRUE(column(slower, "verdict").starts_with("slower,slower,"));
  EXPECT_LT(slower[1]["low"], 0.05);
  EXPECT_GT(slower[1]["high"], 0.05);
  EXPECT_EQ(slower[5]["verdict"], "same");
  EXPECT_EQ(diff("regressions.slower.json regressions.json", 0)["changes"][0]["verdict"], "faster");
  EXPECT_EQ(shell("kerntime diff regressions.json regressions.slower.json").status, 0);
  EXPECT_EQ(shell("kerntime diff --fail-above 6% regressions.json regressions.slower.json").status,
            0);
  const outcome noisy =
      shell("kerntime diff --fail-above 2% --noise 5% regressions.json regressions.slower.json");
  EXPECT_EQ(noisy.status, 0);
  EXPECT_TRUE(mentions(noisy.out, "above the gate but within the noise"));
}

TEST_F(Diff, ListsWhatCameAndWentAndWarnsOfOtherConditions) {
  edit("regressions.json", [](json& all) {
    all["gpus"][0].update({{"name", "NVIDIA T4"}, {"driver_version", 12040}});
    all["results"][0]["benchmark"] = "renamed";
    all["results"][1]["measurements"][0]["cache"] = "warm";
  });
  const json found = diff("regressions.json new.json", 0);
  EXPECT_EQ(column(found["added"], "name"), "renamed rounds=3200: kernel");
  EXPECT_EQ(column(found["removed"], "name"), "arithmetic rounds=3200: kernel");
  for (const char* words : {"is now NVIDIA T4", "is now CUDA 12.4", "cache mode differs"})
    EXPECT_TRUE(mentions(found["warnings"].dump(), words));
}

TEST_F(Diff, ABenchmarkThatNowFailsFailsTheGate) {
  edit("regressions.json", [](json& all) {
    all["results"][2].update({{"measurements", json::array()}, {"error", "it threw."}});
  });
  const json found = diff("regressions.json new.json", 1);
  EXPECT_EQ(column(found["untimed"], "problem"), "it threw.");
  EXPECT_TRUE(found["removed"].empty());
  diff("new.json new.json", 0);
}

TEST_F(Diff, ALaunchThatNowFailsIsNoGain) {
  const json found =
      diff("$S/tests/recordings/basic_timers.{right_host_timer,launch_fails}.kerntime", 1);
  EXPECT_EQ(column(found["untimed"], "name"), "launches");
}

TEST_F(Diff, AFewScatteredRepetitionsDoNotHideALargeChange) {
  const auto save = [&](const char* file, std::initializer_list<double> times) {
    json rows;
    for (const double time : times)
      rows.push_back({{"name", "a"}, {"real_time", time}, {"time_unit", "ms"}});
    write_file(*this / file, json{{"benchmarks", rows}}.dump());
  };
  save("two", {10, 11});
  save("five_times", {50, 55});
  save("three", {10, 10.5, 13});
  save("twice", {20, 21, 26});
  diff("two five_times", 1);
  diff("three twice", 1);
  diff("two three", 0);
}

TEST_F(Diff, ADriftDoesNotHideAChangeFarBeyondIt) {
  const auto save = [&](const char* file, double quick, double slow) {
    edit("regressions.json", [&](json& all) {
      json& measured = all["results"][0]["measurements"][0];
      measured["method"] = "wall-clock";
      measured["time"].update({{"median_ns", 1.07 * quick},
                               {"low_ns", quick},
                               {"high_ns", slow},
                               {"samples_ns", {slow, slow, 1.07 * quick, quick, quick}}});
    });
    shell(text("mv new.json {}", file));
  };
  save("short", 10'000, 11'000);
  save("drifting", 362'000, 712'000);
  save("steady", 300'000, 330'000);
  const json slower = diff("short drifting", 1)["changes"][0];
  EXPECT_EQ(slower["verdict"], "slower");
  EXPECT_GT(slower["low"], 10);
  EXPECT_LT(slower["low"], 362.0 / 11 - 1);
  const json faster = diff("drifting short", 0)["changes"][0];
  EXPECT_EQ(faster["verdict"], "faster");
  EXPECT_LT(faster["high"].get<double>(), -0.9);
  EXPECT_EQ(diff("steady drifting", 0)["changes"][0]["verdict"], "unclear");
}

TEST_F(Diff, OneStalledSampleDoesNotHideALargeChange) {
  const auto save = [&](const char* file, double time, double deviation) {
    const json stats{{"median", time}, {"min", 0.9 * time}, {"stddev", deviation}, {"rounds", 100}};
    const json rows = json::array({{{"fullname", "a"}, {"stats", stats}}});
    write_file(*this / file, json{{"machine_info", json::object()}, {"benchmarks", rows}}.dump());
  };
  save("short", 1e-4, 1e-6);
  save("stalled", 1e-3, 0.02);
  save("near", 8e-4, 1e-6);
  diff("short stalled", 1);
  diff("near stalled", 0);
}

TEST_F(Diff, ReadsNvbench) {
  edit("nvbench.json", [](json& all) {
    // As older versions save it, with no median.
    for (json& summary : all["benchmarks"][0]["states"][2]["summaries"]) {
      if (summary["tag"] == "nv/cold/time/gpu/median") summary["tag"] = "unknown";
      if (summary["tag"] == "nv/cold/time/gpu/mean") summary["data"][0]["value"] = "0.000206";
    }
  });
  const json found = diff("nvbench.json new.json", 1);
  EXPECT_EQ(column(found["changes"], "name"), "spin us=10,spin us=100,empty");
  EXPECT_EQ(column(found["changes"], "verdict"), "same,slower,same");
  EXPECT_NEAR(found["changes"][1]["change"].get<double>(), 1, 0.01);
  EXPECT_TRUE(mentions(column(found["untimed"], "problem"), "cannot be negative"));
}

TEST_F(Diff, AnotherToolsHistoryMatchesByNameWithoutItsOverheadCountingAsAChange) {
  edit("regressions.json", [](json& all) {
    all["results"][0].update(
        {{"benchmark", "spin"},
         {"parameters", json::parse(R"([{"name": "length", "value": "10"}])")}});
    all["results"][0]["measurements"][0]["time"].update(
        {{"median_ns", 10650}, {"low_ns", 10600}, {"high_ns", 10700}});
  });
  const json found = diff("nvbench.json new.json", 0);
  EXPECT_EQ(column(found["changes"], "verdict"), "unclear");
  EXPECT_TRUE(mentions(found["warnings"].dump(), "The tool differs"));
}

TEST_F(Diff, ReadsGoogleBenchmarkInAnyUnitWithOrWithoutRepetitions) {
  const json found = diff("google_benchmark.json google_benchmark.aggregates.json", 0);
  EXPECT_EQ(column(found["changes"], "name"), "sum/n:4096,sum/n:8192,nap/real_time");
  EXPECT_NEAR(found["changes"][2]["old_ns"].get<double>(), 2'070'751, 1);
  EXPECT_EQ(column(found["removed"], "name"), "broken");
  edit("google_benchmark.aggregates.json", [](json& all) {
    for (json& row : all["benchmarks"]) {
      for (const char* key : {"run_name", "run_type", "aggregate_name"})
        row.erase(key);  // as of old
      if (row["time_unit"] == "ms") row["time_unit"] = "s";
    }
  });
  EXPECT_NEAR(
      diff("google_benchmark.aggregates.json new.json", 1)["changes"].at(2)["change"].get<double>(),
      999, 1e-6);
  EXPECT_EQ(column(diff("google_benchmark.aggregates.json google_benchmark.json", 1)["untimed"],
                   "problem"),
            "failed: no input file");
}

TEST_F(Diff, ReadsFilesAsTheyAreReallySaved) {
  for (const char* file : {"google_benchmark.json", "nvbench.json", "regressions.json"}) {
    const json plain = diff(text("{0} {0}", file), 0)["changes"];
    for (const char* saving : {R"(printf '\xef\xbb\xbf'; sed 's/$/\r/')", "iconv -t UTF-16",
                               R"(sed '1s/{/{"later": [{"x": "\xff\x01 NaN"}],/')"}) {
      shell(text("({}) <{} >new.json", saving, file));
      EXPECT_EQ(diff(text("{} new.json", file), 0)["changes"], plain) << saving;
    }
  }
}

TEST_F(Diff, AnythingElseGetsAnErrorThatNamesTheCause) {
  for (const auto& [making, words] :
       {std::pair("head -c 2000 nvbench.json", "stops part-way"),
        {"sed -E 's/\"(ns|us|ms)\"/\"min\"/; /error_/d' google_benchmark.json", "time_unit 'min'"},
        {"sed 's/\"real_time\"/\"time\"/; /error_/d' google_benchmark.json",
         "'sum/n:4096': it has no real_time"},
        {"sed '0,/\"major\": 1/s//\"major\": 2/' nvbench.json", "version 2"},
        {"echo '{\"results\": []}'", "nor a result of nvbench"},
        {"printf '%0100d' 0 | tr 0 '['", "nested too deeply"},
        {"echo 'name,real_time'", "is not a kerntime recording, nor a result in JSON"},
        {"true", "is empty"},
        {"echo '{'; truncate -s 300M given", "larger than 200 MB"},
        {"printf 'KERNTIME\\2\\0\\0\\0'; truncate -s 3G given", "header is not valid"},
        {"cat $S/tests/recordings/train.kerntime", "is a recording"},
        {"cat scopes.json", "is a timer summary"},
        {"cat convolution.json", "nothing is timed in both"}}) {
    const outcome refused =
        shell(text("({}) >given; kerntime diff --fail-above 2% regressions.json given", making));
    EXPECT_EQ(refused.status, 2) << making;
    EXPECT_TRUE(mentions(refused.err, words));
  }
  EXPECT_TRUE(
      mentions(shell("kerntime diff --fail-above 2 scopes.json scopes.json").err, "like 2%"));
  EXPECT_EQ(shell("kerntime diff scopes.json scopes.json -o ./scopes.json").status, 2);
}

class OtherTools : public Diff {
 protected:
  OtherTools() { shell("cp $S/tests/results/*.json ."); }
  json pair(const char* name, int status) {
    return diff(text("{0}.old.json {0}.new.json", name), status);
  }
};

TEST_F(OtherTools, EachSlowdownIsCaught) {
  for (const auto& [name, verdicts, share] : {std::tuple("manual_time", "slower", 0.08),
                                              {"one_nan", "slower", 0.5},
                                              {"second_gpu", "slower", 0.3},
                                              {"nvbench_2021", "slower", 0.3},
                                              {"hyperfine", "slower", 0.5},
                                              {"pytest_benchmark", "slower", 0.5},
                                              {"same_name", "same,same,slower", 1.0}}) {
    const json changes = pair(name, 1)["changes"];
    ASSERT_EQ(column(changes, "verdict"), verdicts) << name;
    EXPECT_NEAR(changes.back()["change"].get<double>(), share, 0.005) << name;
    EXPECT_EQ(changes.back()["fails_gate"], true);
    diff(text("{0}.old.json {0}.old.json", name), 0);
  }
}

TEST_F(OtherTools, ABadRowCostsOnlyItself) {
  EXPECT_EQ(column(pair("one_nan", 1)["untimed"], "name"), "BM_scan/manual_time");
  edit("one_nan.old.json", [](json& all) { all["benchmarks"][0] = 7; });
  const json found = diff("--allow-incomplete one_nan.old.json new.json", 0);
  EXPECT_EQ(column(found["changes"], "name"), "BM_scan/manual_time");
  EXPECT_TRUE(mentions(found["warnings"].dump(), "number 1, that cannot be read"));
}

TEST_F(OtherTools, ASecondGpuIsAddedAndASkipGivesItsReason) {
  EXPECT_TRUE(mentions(column(pair("second_gpu", 1)["added"], "name"), "on GPU 1"));
  const outcome skipped = shell("kerntime diff all_skipped.{old,new}.json");
  EXPECT_EQ(skipped.status, 2);
  EXPECT_TRUE(mentions(skipped.err, "skipped: needs two GPUs"));
}

TEST_F(OtherTools, NamesakesPairOffInAnyOrderAndWithoutNumbers) {
  edit("same_name.new.json",
       [](json& all) { std::swap(all["benchmarks"][0], all["benchmarks"][2]); });
  EXPECT_EQ(column(diff("same_name.old.json new.json", 1)["changes"], "verdict"),
            "same,same,slower");
  edit("same_name.new.json", [](json& all) {
    for (json& row : all["benchmarks"])
      row.erase("family_index"), row.erase("per_family_instance_index");
  });
  EXPECT_EQ(column(diff("same_name.old.json new.json", 1)["changes"], "verdict"),
            "same,same,slower");
}

TEST_F(OtherTools, ACommandThatNowFailsFailsTheGate) {
  edit("hyperfine.old.json", [](json& all) { all["results"][0]["exit_codes"][2] = nullptr; });
  EXPECT_EQ(diff("hyperfine.old.json new.json", 1)["untimed"].at(0)["fails_gate"], true);
}

TEST_F(OtherTools, AnInfiniteDeviationIsNotTakenForNone) {
  for (const json& infinite : {json("inf"), json()}) {
    edit("nvbench.json", [&](json& all) {
      for (json& summary : all["benchmarks"][0]["states"][2]["summaries"]) {
        const std::string tag = summary["tag"];
        if (is_one_of(tag, {"nv/cold/time/gpu/median", "nv/cold/time/gpu/mean"}))
          summary["data"][0]["value"] = "0.000113";
        if (tag == "nv/cold/time/gpu/stdev/relative") summary["data"][0]["value"] = infinite;
      }
    });
    const json row = diff("nvbench.json new.json", 0)["changes"][1];
    EXPECT_EQ(row["verdict"], "unclear");
    EXPECT_TRUE(mentions(row["remark"], "too few samples"));
  }
}

TEST_F(OtherTools, PipesAreRead) {
  diff("<(cat manual_time.old.json) <(cat manual_time.new.json)", 1);
  diff("<(cat regressions.slower.json) regressions.json", 0);
  diff("<(cat $S/tests/recordings/train.kerntime) $S/tests/recordings/train.kerntime", 0);
  EXPECT_EQ(shell("cat square.json | kerntime report /dev/stdin").out,
            shell("kerntime report square.json").out);
  EXPECT_TRUE(mentions(shell("kerntime diff <(yes [) square.json").err, "larger than 200 MB"));
}

TEST_F(Diff, ComparesTimersByScope) {
  edit("scopes.json", [](json& all) {
    all["scopes"][0]["gpu"]["median_ns"] = 2 * all["scopes"][0]["gpu"]["median_ns"].get<double>();
  });
  EXPECT_EQ(diff("scopes.json new.json", 1)["changes"][0]["verdict"], "slower");
}

TEST_F(Diff, ALightRecordingHasRemovedNoLedgerAndNothingIsTheSameWithoutAnInterval) {
  const json found = diff(
      "$S/tests/recordings/loops.springs.kerntime $S/tests/recordings/light.springs.kerntime", 0);
  EXPECT_EQ(column(found["removed"], "name"), "");
  EXPECT_TRUE(mentions(found["changes"].dump(), "604 steps"));
  for (const json& row : found["changes"])
    EXPECT_FALSE(row["high"].is_null() && row["verdict"] == "same") << row;
}

TEST(DiffOfRecordings, JudgesKernelsAndTheLedgerButDoesNotGateOnStartUp) {
  const auto figures = [](nanos startup, nanos kernel, int calls) {
    scripted_run run;
    run.start_cuda(startup);
    for (int i = 0; i < calls; ++i) run.launch(kernel);
    run.wait_for_device();
    return figures_of(run.analysed());
  };
  const auto failures = [&](const figure_set& after) {
    std::vector<std::string> names;
    for (const change& c :
         find_difference("a", figures(10ms, 100ms, 10), "b", after, {0.02, {}}).changes) {
      if (c.fails_gate) names.push_back(c.name);
    }
    return joined(names, ",");
  };
  EXPECT_EQ(failures(figures(60ms, 100ms, 10)), "");
  EXPECT_EQ(failures(figures(10ms, 105ms, 10)), "kernel");
  EXPECT_EQ(failures(figures(10ms, 100ms, 20)), "the whole run,kernel-wait");
}

// Which of the rows that go by the host's pace are called different.
std::string called_different(const figure_set& before, const figure_set& after) {
  std::vector<std::string> names;
  for (const change& c : find_difference("a", before, "b", after, {}).changes) {
    if (is_one_of(c.name, {"host-code", "kernel-wait", "the whole step"}) &&
        (c.verdict == change_verdict::slower || c.verdict == change_verdict::faster))
      names.push_back(c.name);
  }
  return joined(names, ",");
}

figure_set loop_figures(nanos host_work, nanos launch, nanos kernel) {
  scripted_run run;
  for (int step = 0; step < 200; ++step) {
    run.host_work(host_work);
    run.at(10).launch(1us, scripted_run::legacy, "first", 20us);
    run.at(11).launch(kernel, scripted_run::legacy, "second", 20us);
    run.at(12).launch(1us, scripted_run::legacy, "third", launch);
    run.at(13).wait_for_device();
  }
  return figures_of(run.analysed());
}

TEST(DiffOfRecordings, TheHostsUsualScatterIsNoChange) {
  const figure_set host_bound = loop_figures(1ms, 20us, 50us);
  EXPECT_EQ(called_different(host_bound, loop_figures(1150us, 20us, 50us)), "");
  EXPECT_EQ(called_different(host_bound, loop_figures(2ms, 20us, 50us)),
            "host-code,the whole step");
  EXPECT_EQ(called_different(loop_figures(0ns, 500us, 1ms), loop_figures(0ns, 600us, 1ms)), "");
  EXPECT_EQ(called_different(loop_figures(0ns, 20us, 1ms), loop_figures(0ns, 20us, 1150us)),
            "kernel-wait,the whole step");
}

}  // namespace
}  // namespace kerntime::testing
