// The formats that other programs read: Perfetto, CSV, Google Benchmark, and HTML in a browser.
#include <nlohmann/json.hpp>

#include "base/format.hpp"
#include "support/exercise.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

using nlohmann::json;

const std::string hostile = "=1+1</title></svg><img src=x onerror=alert(1)>\"'|`\x1b[2J\xff\n&amp;";

class Formats : public ::testing::Test, protected workspace {
 protected:
  std::string report(const char* format, const std::string& file) {
    const outcome ran =
        shell(text("cd $S/tests/recordings; kerntime report --format {} {}", format, file));
    EXPECT_EQ(ran.status, 0) << ran.err;
    return ran.out;
  }

  std::string saved(const whole_run& run) {
    write_file(*this / "made.kerntime", file_of(run));
    return *this / "made.kerntime";
  }

  // A timer that misses its kernel, in which all of the user's text is hostile.
  std::string hostile_run() {
    scripted_run run;
    run.start_cuda(1ms);
    const double began = run.read_clock(10);
    run.launch(5ms, scripted_run::legacy, hostile);
    run.host_work(1ms);
    run.print(text("<b>kernel</b> time: {:.6f} ms", run.read_clock(12) - began));
    run.wait_for_device();
    whole_run made = run.finish();
    recording& recorded = made.recorded;
    string_interner string(recorded.strings);
    recorded.arguments.push_back({string(hostile)});
    made.rows.threads[0].ranges.push_back({{1ms, 1ms}, string(hostile)});
    recorded.sources.push_back({recorded.frames.back().file, 11, string(hostile)});
    return saved(made);
  }

  // Opens a report in Chromium, and gives the value of a script that sees it as `page`.
  json in_browser(const std::string& html, const std::string& script, bool dark = false) {
    write_file(*this / "report.html", html);
    write_file(*this / "probe.html",
               R"(<body><iframe src="report.html" width="1100" height="900"></iframe><script>
      onload = () => {
        const page = frames[0].document;
        const box = (selector) => page.querySelector(selector).getBoundingClientRect();
        const count = (selector) => page.querySelectorAll(selector).length;
        document.body.textContent = '@' + btoa(unescape(encodeURIComponent(JSON.stringify((() => {)" +
                   script + "})())))) + '@';};</script>");
    const outcome ran = shell(text(
        "HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--allow-file-access-from-files --blink-settings=preferredColorScheme={} --dump-dom "
        "file://$PWD/probe.html | cut -s -d@ -f2 | base64 -d",
        dark ? 0 : 1));
    EXPECT_FALSE(ran.out.empty()) << ran.err;
    return json::parse(ran.out);
  }
};

TEST_F(Formats, EveryKeptFileGivesEveryReport) {
  int files = 0;
  for (const char* folder : {"tests/recordings", "tests/fuzz/found"}) {
    std::error_code none_yet;
    for (const fs::directory_entry& entry :
         fs::directory_iterator(source_folder() / folder, none_yet)) {
      const fs::path& file = entry.path();
      const std::string bytes = read_file(file);
      const bool accepted =
          file.extension() == ".json" ? exercise_results(bytes) : exercise_recording(bytes);
      EXPECT_TRUE(accepted || contains(folder, "fuzz")) << file;
      ++files;
    }
  }
  EXPECT_GT(files, 90);
}

TEST_F(Formats, TheUsersTextStaysText) {
  const std::string file = hostile_run();
  EXPECT_TRUE(exercise_recording(read_file(file)));
  EXPECT_TRUE(mentions(
      report("csv", file),
      R"("range","'=1+1</title></svg><img src=x onerror=alert(1)>""'|`\x1b[2J\xff\x0a&amp;",1,)"));
  EXPECT_TRUE(mentions(report("markdown", file), R"(\<img src=x onerror=alert(1)\>"'\|\`\\x1b)"));
  EXPECT_FALSE(contains(report("html", file), "<img"));
}

TEST_F(Formats, PerfettoSlicesNestAndEveryArrowJoinsALaunchToItsWork) {
  for (const std::string& file :
       {saved(random_run(3, 2000)), std::string("workloads.graphs.kerntime"),
        std::string("train.kerntime")}) {
    const json events = json::parse(report("perfetto", file)).at("traceEvents");
    std::map<int, std::vector<std::int64_t>> open;
    std::map<std::pair<int, std::int64_t>, std::string> starts;
    std::map<std::string, std::size_t> counts;
    for (const json& event : events) {
      if (event["ph"] == "M") continue;
      const std::int64_t start = std::llround(1000 * event["ts"].get<double>());
      if (event["ph"] != "X") {
        ASSERT_EQ(starts.at({event["tid"], start}) == "cuda", event["ph"] == "s");
        ++counts[event["ph"]];
        continue;
      }
      const std::int64_t end = start + std::llround(1000 * event["dur"].get<double>());
      std::vector<std::int64_t>& ends = open[event["tid"]];
      while (!ends.empty() && ends.back() <= start) ends.pop_back();
      ASSERT_TRUE(ends.empty() || end <= ends.back()) << event;
      ends.push_back(end);
      ++counts[starts[{event["tid"], start}] = event["cat"]];
    }
    const json run = json::parse(report("json --launches", file));
    EXPECT_EQ(counts["kernel"] + counts["copy"] + counts["memset"], run["launches"].size());
    EXPECT_EQ(counts["s"], run["launches"].size());
    EXPECT_EQ(counts["f"], counts["s"]);
    if (file == "train.kerntime") {
      EXPECT_EQ(std::pair(counts["nvtx"], counts["timer"]), std::pair(20UL, 3UL));
    }
  }
}

TEST_F(Formats, ARecordingsCsvAgreesWithItsJson) {
  const json run = json::parse(report("json", "naive_timer.kerntime"));
  write_file(*this / "r.csv", report("csv", "naive_timer.kerntime"));
  EXPECT_EQ(shell(R"(awk -F, '/^"ledger"/ {sum += $4} END {print sum}' r.csv)").out,
            run["wall_ns"].dump() + "\n");
  EXPECT_TRUE(mentions(read_file(*this / "r.csv"),
                       R"("kernel","square",1,)" + run["kernels"][0]["total_ns"].dump()));
  EXPECT_TRUE(mentions(read_file(*this / "r.csv"), "wrong: unwaited-work"));
  EXPECT_EQ(std::ranges::count(report("csv --launches", "workloads.threads.kerntime"), '\n'), 43);
}

TEST_F(Formats, GoogleBenchmarkJsonHasWhatCompareNeeds) {
  const std::string exported = report("google-benchmark", "regressions.json");
  const json all = json::parse(exported);
  int repetitions = 0;
  for (const json& row : all.at("benchmarks")) {
    EXPECT_TRUE(row.at("real_time") > 0 && row.at("cpu_time") > 0 && row.at("time_unit") == "ns");
    repetitions += row.at("name") == "scale/n:1024/kernel" ? 1 : 0;
  }
  EXPECT_GE(repetitions, 9);
  write_file(*this / "exported.json", exported);
  EXPECT_TRUE(
      mentions(shell("kerntime diff exported.json $S/tests/recordings/regressions.json").out,
               "kerntime: 8 same\n"));
}

TEST_F(Formats, AFormThatMakesNoSenseIsRefusedWithThoseThatDo) {
  const outcome refused =
      shell("kerntime report --format perfetto -o out $S/tests/recordings/scopes.json");
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(mentions(refused.err, "one of text, markdown, html, json, csv, google-benchmark"));
  EXPECT_TRUE(
      mentions(shell("kerntime report --format html -o out $S/tests/recordings/faults.*").err,
               "one at a time"));
  EXPECT_FALSE(fs::exists(*this / "out"));
}

TEST_F(Formats, ThePageDoesNotGrowWithTheLaunches) {
  EXPECT_LT(report("html --all --launches", saved(random_run(1, 100'000))).size(), 2'500'000U);
}

TEST_F(Formats, ATimersSourceIsKeptUnlessItIsStaleOrRefused) {
  write_file(*this / "a.cpp", read_file(source_folder() / "tests/programs/one_timer.cpp"));
  ASSERT_EQ(shell("c++ -g a.cpp -o a").status, 0);
  const std::vector<quoted_line> source = record("./a").timers.at(0).source;
  ASSERT_EQ(source.size(), 3U);
  EXPECT_TRUE(mentions(source[1].code, "usleep"));
  EXPECT_TRUE(mentions(
      shell("mv a.cpp b.cpp; kerntime report --format html run.kerntime; mv b.cpp a.cpp").out,
      "<i>9</i>"));
  EXPECT_TRUE(record("--no-source ./a").timers.at(0).source.empty());
  EXPECT_TRUE(record("./a", "touch -d tomorrow a.cpp;").timers.at(0).source.empty());
}

TEST_F(Formats, InABrowserTheTimerIsDrawnOverWhatItMissed) {
  KERNTIME_NEEDS_TOOL("chromium");
  const json seen = in_browser(report("html", hostile_run()), R"(
      const wide = () => box('input ~ .chart .scroll > svg').width, before = wide();
      page.querySelector('label[for$="-5"]').click();
      return {band: box('rect.band').width / box('rect.missed').width,
              offset: box('rect.missed').left - box('rect.band').left, zoom: wide() / before,
              ledger: box('.stack span:last-child').right - box('.stack').right,
              foreign: count('img, script, b:not(.swatch)'), source: page.querySelector('pre').textContent,
              fetched: frames[0].performance.getEntriesByType('resource').length,
              overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth};)");
  EXPECT_NEAR(seen["band"].get<double>(), 0.2, 0.02);
  EXPECT_NEAR(seen["offset"].get<double>(), 0, 4);
  EXPECT_NEAR(seen["zoom"].get<double>(), 5, 0.01);
  EXPECT_NEAR(seen["ledger"].get<double>(), 0, 1);
  EXPECT_TRUE(mentions(seen["source"], "<img src=x onerror=alert(1)>\"'|`\\x1b[2J\\xff\\x0a&amp;"));
  for (const char* none : {"foreign", "fetched", "overflow"}) EXPECT_EQ(seen[none], 0) << none;
}

TEST_F(Formats, InABrowserTheBreakEvenIsWhereTheCurvesCrossInBothThemes) {
  KERNTIME_NEEDS_TOOL("chromium");
  const std::string script = R"(
      const marker = box('.curves line.marker').x;
      const ahead = [...page.querySelectorAll('.c0 circle')].map((cpu, i) => {
        const mine = cpu.getBoundingClientRect(), gpu = page.querySelectorAll('.c1 circle')[i];
        return (gpu.getBoundingClientRect().y > mine.y) == (mine.x + 4 > marker);
      });
      return {ahead, bars: count('.histograms rect'),
              paper: frames[0].getComputedStyle(page.body).backgroundColor};)";
  const std::string html = report("html", "square.json");
  const json light = in_browser(html, script);
  EXPECT_EQ(light["ahead"], json(std::vector<bool>(3, true)));
  EXPECT_GT(light["bars"], 20);
  EXPECT_EQ(light["paper"], "rgb(255, 255, 255)");
  EXPECT_EQ(in_browser(html, script, true)["paper"], "rgb(18, 22, 27)");
}

}  // namespace
}  // namespace kerntime::testing
