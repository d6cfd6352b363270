#include "recording/file.hpp"

#include <random>

#include "recording/file_format.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

class File : public ::testing::Test {
 protected:
  std::string saved(const recording& recorded) {
    output file(folder_ / "saved");
    write_recording(recorded, file);
    file.commit();
    return read_file(folder_ / "saved");
  }

  recording opened(std::string_view bytes) {
    write_file(folder_ / "given", bytes);
    return read_recording(folder_ / "given");
  }

  std::string refusal(std::string_view bytes) {
    return error_of([&] { opened(bytes); });
  }

  workspace folder_;
};

TEST_F(File, ReadsBackWhatWasWritten) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const recording original = random_run(seed, 2000);
    const std::string bytes = saved(original);
    const recording copy = opened(bytes);
    EXPECT_EQ(saved(copy), bytes);
    EXPECT_EQ(text_report(summarise(copy)), text_report(summarise(original)));
  }
}

TEST_F(File, ATruncatedOneIsAFrontPartOfTheRun) {
  const recording whole = random_run(1, 20000);
  const std::string bytes = saved(whole);
  nanos reached{};
  for (std::size_t size = bytes.size() / 4; size < bytes.size(); size += bytes.size() / 9) {
    const recording part = opened(bytes.substr(0, size));
    EXPECT_GE(part.truncated_at, std::exchange(reached, part.truncated_at));
    for (std::size_t t = 0; t < whole.threads.size(); ++t) {
      const std::size_t calls = first_from(whole.threads[t].calls, part.truncated_at);
      EXPECT_EQ(part.threads[t].calls.size(), calls);
      EXPECT_EQ(part.threads[t].ops.size(), whole.threads[t].first_op(calls));
    }
    const summary run = summarise(part);
    EXPECT_FALSE(run.complete);
    EXPECT_TRUE(has_notice(run, "truncated"));
    EXPECT_EQ(run.time.host.recorded(), part.truncated_at);
  }
  EXPECT_GT(reached, whole.run.wall / 2);
}

TEST_F(File, NoTruncationPassesForWhole) {
  const std::string bytes = saved(random_run(2, 40));
  for (std::size_t size = 1; size < bytes.size(); size += 3) {
    bool marked = false;
    const std::string message =
        error_of([&] { marked = !summarise(opened(bytes.substr(0, size))).complete; });
    EXPECT_TRUE(marked || contains(message, "truncated")) << size << ": " << message;
  }
}

TEST_F(File, DamageIsRefusedOrHarmless) {
  const recording original = random_run(3, 300);
  const std::string bytes = saved(original);
  std::mt19937 random(3);
  int refused = 0;
  for (int i = 0; i < 300; ++i) {
    std::string damaged = bytes;
    char& byte = damaged[random() % damaged.size()];
    byte = static_cast<char>(byte ^ 1 << random() % 8);
    const std::string message = error_of([&] { EXPECT_EQ(saved(opened(damaged)), bytes); });
    refused += message.empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 280);  // a zstd frame has a few bits that mean nothing
}

TEST_F(File, SaysWhyItCannotReadOne) {
  std::string newer = saved(random_run(4, 10));
  EXPECT_TRUE(mentions(refusal(newer + "x"), "bytes after its end"));
  newer[file_format::magic.size()] = 99;
  EXPECT_TRUE(mentions(refusal(newer), "Update kerntime"));
  EXPECT_TRUE(mentions(refusal(""), "is empty"));
  EXPECT_TRUE(mentions(refusal("{\"benchmarks\": []}"), "not a kerntime recording"));
  EXPECT_TRUE(mentions(error_of([&] { read_recording(folder_ / "absent"); }), "No such file"));
  EXPECT_TRUE(mentions(error_of([&] { read_recording(folder_ / "."); }), "Is a directory"));
  EXPECT_TRUE(mentions(error_of([&] { read_recording("/dev/zero"); }), "not a kerntime recording"));
}

TEST_F(File, RefusesSoundBlocksThatHoldNonsense) {
  const std::vector<std::function<void(recording&)>> flaws{
      [](recording& r) { r.threads[0].calls[0].kind = 1 << 30; },
      [](recording& r) { r.threads[0].ops.back().call = 1 << 30; },
      [](recording& r) { r.threads[0].ops[0].duration = never; },
      [](recording& r) { r.threads[0].calls[1].start = -1ns; },
      [](recording& r) { r.threads[0].info.process = 5; },
      [](recording& r) { r.frames[1].caller = 1; },
      [](recording& r) { r.op_kinds[0].name = 1 << 30; },
      [](recording& r) { r.op_kinds[0].way = direction{200}; },
      [](recording& r) { r.run.wall = -1ns; }};
  for (const auto& introduce : flaws) {
    recording flawed = random_run(5, 200);
    introduce(flawed);
    EXPECT_TRUE(mentions(refusal(saved(flawed)), "is damaged"));
  }
}

TEST_F(File, ACountThatLiesReservesNoMemory) {
  recording boastful = random_run(6, 50);
  boastful.threads[0].info.call_count = u64{1} << 50;
  EXPECT_LT(opened(saved(boastful)).threads[0].calls.capacity(), 1000U);
}

TEST_F(File, AnUncommittedOutputLeavesTheOldFile) {
  write_file(folder_ / "kept", "old");
  {
    output file(folder_ / "kept");
    file.write(std::string(1 << 20, 'x'));
  }
  EXPECT_EQ(read_file(folder_ / "kept"), "old");
  EXPECT_EQ(folder_.shell("ls -A").out, "kept\n");
}

}  // namespace
}  // namespace kerntime::testing
