#include <zstd.h>

#include <cstring>
#include <random>

#include "recording/schema.hpp"
#include "support/scripted_run.hpp"

namespace kerntime::testing {
namespace {

class File : public ::testing::Test {
 protected:
  static std::string saved(const whole_run& run) { return file_of(run); }
  static whole_run opened(std::string_view bytes) { return read_whole(open_bytes(bytes)); }

  std::string refusal(std::string_view bytes) {
    return error_of([&] { opened(bytes); });
  }

  // A file as a later kerntime might write it: its schema changed, and `extra` after that.
  std::string rewritten(const whole_run& recorded, auto change, const std::string& extra = "") {
    const std::string bytes = saved(recorded);
    const std::size_t front = file_format::magic.size() + sizeof(u32);
    file_format::block_header first{};
    std::memcpy(&first, &bytes[front], sizeof first);
    file_format::schema tables = file_format::schema_of_version(file_format::version);
    change(tables);
    return bytes.substr(0, front) + block_of(encode(tables)) +
           (extra.empty() ? "" : block_of(extra)) +
           bytes.substr(front + sizeof first + first.stored_bytes);
  }

  static std::string block_of(const std::string& raw) {
    std::string stored(ZSTD_compressBound(raw.size()), '\0');
    stored.resize(ZSTD_compress(stored.data(), stored.size(), raw.data(), raw.size(), 1));
    const auto size = static_cast<u32>(stored.size());
    file_format::block_header header{size, size, static_cast<u32>(raw.size()), 0};
    header.check = header.expected_check();
    return std::string(reinterpret_cast<const char*>(&header), sizeof header) + stored;
  }

  workspace folder_;
};

TEST_F(File, ReadsBackWhatWasWritten) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    const whole_run original = random_run(seed, 2000);
    const std::string bytes = saved(original);
    const whole_run copy = opened(bytes);
    EXPECT_EQ(saved(copy), bytes);
    EXPECT_EQ(text_report(summary_of(copy)), text_report(summary_of(original)));
  }
}

TEST_F(File, ATruncatedOneIsAFrontPartOfTheRun) {
  const whole_run whole = random_run(1, 20000);
  const std::string bytes = saved(whole);
  nanos reached{};
  for (std::size_t size = bytes.size() / 4; size < bytes.size(); size += bytes.size() / 9) {
    const whole_run part = opened(bytes.substr(0, size));
    EXPECT_GE(part.recorded.truncated_at, std::exchange(reached, part.recorded.truncated_at));
    for (std::size_t t = 0; t < whole.rows.threads.size(); ++t) {
      const std::size_t calls = first_from(whole.rows.threads[t].calls, part.recorded.truncated_at);
      EXPECT_EQ(part.rows.threads[t].calls.size(), calls);
      EXPECT_EQ(part.rows.threads[t].ops.size(), whole.rows.threads[t].first_op(calls));
    }
    const summary run = summarise(open_bytes(bytes.substr(0, size)));
    EXPECT_FALSE(run.complete);
    EXPECT_TRUE(has_notice(run, "truncated"));
    EXPECT_EQ(run.time.host.recorded(), part.recorded.truncated_at);
  }
  EXPECT_GT(reached, whole.recorded.run.wall / 2);
}

TEST_F(File, NoTruncationPassesForWhole) {
  const std::string bytes = saved(random_run(2, 40));
  for (std::size_t size = 1; size < bytes.size(); size += 3) {
    bool marked = false;
    const std::string message =
        error_of([&] { marked = !summarise(open_bytes(bytes.substr(0, size))).complete; });
    EXPECT_TRUE(marked || contains(message, "truncated")) << size << ": " << message;
  }
}

TEST_F(File, DamageIsRefusedOrHarmless) {
  const whole_run original = random_run(3, 100);
  const std::string bytes = saved(original);
  std::mt19937 random(3);
  int refused = 0;
  for (int i = 0; i < 10'000; ++i) {
    std::string damaged = bytes;
    char& byte = damaged[random() % damaged.size()];
    byte = static_cast<char>(byte ^ 1 << random() % 8);
    const std::string message = error_of([&] { EXPECT_EQ(saved(opened(damaged)), bytes); });
    refused += message.empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 9500);  // a zstd frame has a few bits that mean nothing
}

TEST_F(File, SaysWhyItCannotReadOne) {
  std::string newer = saved(random_run(4, 10));
  EXPECT_TRUE(mentions(refusal(newer + "x"), "bytes after its end"));
  newer[file_format::magic.size()] = 99;
  EXPECT_TRUE(mentions(refusal(newer), "Update kerntime"));
  EXPECT_TRUE(mentions(refusal(""), "is empty"));
  EXPECT_TRUE(mentions(refusal("{\"benchmarks\": []}"), "not a kerntime recording"));
  EXPECT_TRUE(mentions(error_of([&] { open_recording(folder_ / "absent"); }), "No such file"));
  EXPECT_TRUE(mentions(error_of([&] { open_recording(folder_ / "."); }), "Is a directory"));
  EXPECT_TRUE(mentions(error_of([&] { open_recording("/dev/zero"); }), "not a kerntime recording"));
}

TEST_F(File, RefusesSoundBlocksThatHoldNonsense) {
  const std::vector<std::function<void(whole_run&)>> flaws{
      [](whole_run& r) { r.rows.threads[0].calls[0].kind = 1 << 30; },
      [](whole_run& r) { r.rows.threads[0].calls[2].start = r.rows.threads[0].calls[1].start; },
      [](whole_run& r) { r.rows.threads[0].ops[0].duration = never; },
      [](whole_run& r) { r.rows.threads[0].calls[1].duration = -1ns; },
      [](whole_run& r) { r.recorded.threads[0].info.process = 5; },
      [](whole_run& r) { r.recorded.frames[1].caller = 1; },
      [](whole_run& r) { r.recorded.op_kinds[0].name = 1 << 30; },
      [](whole_run& r) { r.recorded.run.wall = -1ns; }};
  for (const auto& introduce : flaws) {
    whole_run flawed = random_run(5, 200);
    introduce(flawed);
    EXPECT_TRUE(mentions(refusal(saved(flawed)), "is damaged"));
  }
}

TEST_F(File, SkipsATableThatItDoesNotKnowAndSaysSo) {
  const whole_run original = random_run(7, 200);
  const auto with_table = [&](bool required) {
    return rewritten(original,
                     [&](auto& tables) {
                       tables.push_back({99, "weather", required, {"value"}});
                     },
                     {99, 0, 0, 1, 1, 0, 42});
  };
  const stored_run stored = open_bytes(with_table(false));
  EXPECT_EQ(saved(read_whole(stored)), saved(original));
  EXPECT_TRUE(mentions(text_report(summarise(stored)), "(weather)"));
  EXPECT_EQ(summarise(stored).complete, summary_of(original).complete);
  EXPECT_TRUE(mentions(refusal(with_table(true)), "knows its table 'weather'"));
}

TEST_F(File, FindsColumnsByNameAndUnit) {
  const whole_run original = random_run(8, 200);
  const whole_run copy = opened(rewritten(original, [](file_format::schema& tables) {
    auto& columns =
        std::ranges::find(tables, "op_kinds", &file_format::table_description::name)->columns;
    std::iter_swap(std::ranges::find(columns, "grid_x"), std::ranges::find(columns, "block_x"));
    *std::ranges::find(columns, "size:bytes") = "size:pages";
  }));
  EXPECT_EQ(copy.recorded.skipped, std::vector<std::string>{"op_kinds.size:pages"});
  ASSERT_TRUE(std::ranges::any_of(original.recorded.op_kinds, &op_kind::bytes));
  for (std::size_t i = 0; i < original.recorded.op_kinds.size(); ++i) {
    op_kind expected = original.recorded.op_kinds[i];
    std::swap(expected.grid_x, expected.block_x);
    expected.bytes = 0;
    EXPECT_TRUE(copy.recorded.op_kinds[i] == expected);
  }
}

TEST_F(File, AnUnknownEnumeratorIsNotCalledDamage) {
  whole_run later = random_run(5, 200);
  later.recorded.op_kinds[0].way = direction{200};
  EXPECT_TRUE(mentions(refusal(saved(later)), "Update kerntime"));
}

TEST_F(File, ACountThatLiesReservesNoMemory) {
  whole_run boastful = random_run(6, 50);
  boastful.recorded.threads[0].info.call_count = u64{1} << 50;
  EXPECT_LT(opened(saved(boastful)).rows.threads[0].calls.capacity(), 1000U);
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
