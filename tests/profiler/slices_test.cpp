// Where a run is cut into slices must not show in any report of it.
#include <nlohmann/json.hpp>
#include <random>

#include "recording/writer.hpp"
#include "report/run/run_json.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

nlohmann::json reported(const slice_cursor& slices) {
  std::string all;
  render_json(summarise(slices, true), {}, [&](std::string_view more) { all += more; });
  return nlohmann::json::parse(all);
}

// Inside calls and GPU work, where a cut is most awkward.
std::vector<nanos> random_cuts(const stored_run& stored, unsigned seed) {
  std::vector<interval> things{{0ns, stored.recorded().run.wall}};
  for (const thread_rows& thread : read_whole(stored).rows.threads) {
    for (const call_row& call : thread.calls) things.push_back(call.when());
    for (const op_row& op : thread.ops) things.push_back(op.when());
  }
  std::mt19937 random(seed);
  std::set<nanos> cuts;
  for (int i = 0; i < 6; ++i) {
    const interval thing = things[random() % things.size()];
    cuts.insert(thing.start + scaled(thing.length(), static_cast<double>(random() % 5) / 4));
  }
  return {cuts.begin(), cuts.end()};
}

void expect_the_same_when_cut(const stored_run& stored, unsigned seed, const std::string& name) {
  const auto changes = nlohmann::json::diff(reported(slice_cursor(stored)),
                                            reported({stored, random_cuts(stored, seed)}));
  EXPECT_TRUE(changes.empty()) << name << ": " << changes.dump().substr(0, 400);
}

TEST(Slices, RealRunsReportTheSameHoweverTheyAreCut) {
  unsigned files = 0;
  for (const auto& entry : fs::directory_iterator(source_folder() / "tests/recordings")) {
    if (entry.path().extension() != ".kerntime") continue;
    ++files;
    const stored_run stored = open_recording(entry.path());
    for (unsigned seed = 0; seed < 3; ++seed)
      expect_the_same_when_cut(stored, seed, entry.path().filename());
  }
  EXPECT_GT(files, 80U);
}

TEST(Slices, RandomRunsReportTheSameHoweverTheyAreCut) {
  for (unsigned seed = 0; seed < 40; ++seed)
    expect_the_same_when_cut(open_bytes(file_of(random_run(seed, 400))), seed,
                             std::to_string(seed));
}

TEST(Slices, AFileWrittenInSlicesHoldsTheSameRows) {
  const whole_run original = random_run(1, 3000);
  const stored_run stored = open_bytes(file_of(original));
  std::string bytes;
  recording_writer writer(stored.recorded(), [&](std::string_view more) { bytes += more; });
  slice_cursor(stored, random_cuts(stored, 1)).each(all_time, [&](auto& rows) {
    writer.add(rows);
  });
  writer.end();
  EXPECT_TRUE(file_of(read_whole(open_bytes(bytes))) == file_of(original));
}

TEST(Slices, WorkThatOutlastsManyOfThemIsCountedOnceAndWaitedFor) {
  scripted_run app;
  const double began = app.read_clock(1);
  app.launch(3s, scripted_run::non_blocking, "persistent");
  for (int i = 0; i < 500'000; ++i) app.launch(1us);
  app.wait_for_device();
  app.print("total kernel time: " + std::to_string(app.read_clock(2) - began) + " ms");
  const stored_run stored = open_bytes(file_of(app.finish()));

  std::size_t slices = 0, most_calls = 0;
  slice_cursor(stored).each(all_time, [&](const slice& rows) {
    ++slices;
    most_calls = std::max(most_calls, rows.threads[0].calls.size());
  });
  EXPECT_GE(slices, 3U);
  EXPECT_LT(most_calls, 100'000U);
  const summary run = summarise(stored);
  EXPECT_EQ(run.all_kernels.count, 500'001U);
  EXPECT_EQ(run.time.gpu.computing, 3s);
  EXPECT_EQ(kernel_named(run, "kernel").median, 1us);
  EXPECT_EQ(run.timers.at(0).kernel_time, 3500ms);
  EXPECT_EQ(run.timers.at(0).missed, 0ns);
}

}  // namespace
}  // namespace kerntime::testing
