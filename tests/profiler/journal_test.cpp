// A recording that is written while its run goes on.
#include "recording/journal.hpp"

#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

using file_format::table;

class Journal : public ::testing::Test {
 protected:
  Journal() {
    out_.shared.run.unfinished = out_.shared.run.recorder_loaded = true;
    launch_ = out_.call({out_.string("cudaLaunchKernel")});
    op_kind kernel;
    kernel.name = out_.string("kernel");
    kernel_ = out_.op(kernel);
    reach(1s, 0);
    out_.settled.row(table::threads, 0, thread_row{0, 100});
  }

  // Writes the one process's row, which drops its drafts.
  void reach(nanos wall, u32 replaces = 1) {
    out_.shared.run.wall = wall;
    process_row process;
    process.pid = 100;
    process.exit_start = process.end = wall;
    out_.settled.row(table::processes, replaces, process);
    out_.settled.row(table::windows, 0, window_row{{0ns, wall}});
  }

  void add_line(nanos moment, const std::string& line) {
    out_.settled.row(table::lines, 0,
                     line_row{moment, static_cast<u32>(out_.shared.strings.size())});
    out_.shared.strings.push_back(line);
  }

  whole_run so_far() { return read_whole(open_bytes(bytes_ += out_.next_chunk())); }

  journal out_;
  std::string bytes_;
  u32 launch_, kernel_;
};

TEST_F(Journal, WorkJoinsItsCallHoweverLateItComes) {
  out_.settled.rows(table::calls, 0,
                    std::vector<call_row>{{{1ms, 5us}, launch_}, {{2ms, 5us}, launch_}});
  out_.settled.row(table::ops, 0, op_row{{3ms, 1ms}, kernel_, 1});
  EXPECT_TRUE(so_far().rows.threads[0].ops_of(0).empty());
  reach(9s);
  out_.settled.row(table::ops, 0, op_row{{2ms, 8s}, kernel_, 0});
  const thread_rows thread = so_far().rows.threads[0];
  ASSERT_EQ(thread.ops.size(), 2U);
  EXPECT_EQ(thread.ops_of(0)[0].duration, 8s);
  EXPECT_EQ(thread.ops_of(1)[0].duration, 1ms);
}

TEST_F(Journal, ADraftStandsUntilItsProcessIsWrittenAgain) {
  out_.drafts.row(table::calls, 0, call_row{{1ms, 999ms}, launch_});
  EXPECT_EQ(so_far().rows.threads[0].calls.at(0).duration, 999ms);
  EXPECT_EQ(so_far().rows.threads[0].calls.size(), 1U);
  reach(2s);
  out_.settled.row(table::calls, 0, call_row{{1ms, 1500ms}, launch_});
  const thread_rows thread = so_far().rows.threads[0];
  ASSERT_EQ(thread.calls.size(), 1U);
  EXPECT_EQ(thread.calls[0].duration, 1500ms);
}

TEST_F(Journal, AWindowThatIsTakenBackTakesItsCallsButNotTheWorkThatRanOn) {
  out_.settled.row(table::threads, 0, thread_row{0, 0});
  out_.settled.rows(table::calls, 0,
                    std::vector<call_row>{{{1ms, 5us}, launch_}, {{2ms, 5us}, launch_}});
  out_.settled.rows(table::ops, 0,
                    std::vector<op_row>{{{2ms, 1ms}, kernel_, 0}, {{3ms, 600ms}, kernel_, 1}});
  out_.settled.rows(table::windows, 0, std::vector<window_row>{{{0ns, 0ns}}, {{500ms, 500ms}}});
  const whole_run run = so_far();
  EXPECT_TRUE(run.rows.threads[0].calls.empty() && run.rows.threads[0].ops.empty());
  ASSERT_EQ(run.rows.threads[1].ops.size(), 1U);
  EXPECT_EQ(run.rows.threads[1].ops[0].duration, 600ms);
}

TEST_F(Journal, ALineThatTheLastSearchDropsIsNotSaved) {
  add_line(1ms, "balance 12.5");
  EXPECT_TRUE(mentions(joined(so_far().recorded.strings, " "), "balance"));
  out_.settled.row(table::searches, 0, search_row{});
  add_line(2ms, "took 1.5 ms");
  const std::string kept = joined(read_whole(open_bytes(file_of(so_far()))).recorded.strings, " ");
  EXPECT_FALSE(contains(kept, "balance"));
  EXPECT_TRUE(mentions(kept, "took"));
}

TEST_F(Journal, EveryFrontPartIsTheRunUpToAChunkAndNoneIsComplete) {
  so_far();
  const std::size_t first_chunk = bytes_.size();
  for (int second = 1; second < 4; ++second) {
    reach(second * 1s + 1s);
    out_.shared.run.unfinished = second < 3;
    out_.settled.row(table::calls, 0, call_row{{second * 1s, 5us}, launch_});
    so_far();
  }
  bytes_ += out_.end();
  for (std::size_t size = first_chunk; size < bytes_.size(); ++size) {
    const whole_run part = read_whole(open_bytes(bytes_.substr(0, size)));
    ASSERT_TRUE(part.recorded.run.unfinished) << size;
    ASSERT_EQ(std::ssize(part.rows.threads[0].calls), part.recorded.run.wall / 1s - 1) << size;
  }
  EXPECT_FALSE(open_bytes(bytes_).recorded().run.unfinished);
}

TEST_F(Journal, ARangeMayStayOpenForWeeks) {
  for (int chunk = 0; chunk < 2000; ++chunk) {
    reach(240h + chunk * 1s);
    range_row open;
    open.duration = 240h;
    out_.drafts.row(table::ranges, 0, open);
    bytes_ += out_.next_chunk();
  }
  EXPECT_EQ(so_far().rows.threads[0].ranges.size(), 1U);
}

TEST_F(Journal, AnInterruptedSearchLeavesTheEarlierLines) {
  add_line(1ms, "took 1.5 ms");
  so_far();
  out_.settled.row(table::searches, 0, search_row{0, true, true});
  const whole_run run = so_far();
  EXPECT_EQ(run.recorded.strings[run.recorded.processes[0].lines.at(0).printed], "took 1.5 ms");
  EXPECT_EQ(run.recorded.processes[0].info.cut, cut_reason::unsearched);
}

TEST_F(Journal, AFileThatLacksWholeBlocksIsDamaged) {
  so_far();
  out_.settled.row(table::calls, 0, call_row{{1ms, 5us}, launch_});
  out_.next_chunk();
  EXPECT_TRUE(mentions(error_of([&] { open_bytes(bytes_ + out_.end()); }), "blocks are missing"));
}

// kerntime was killed a second into this run.
TEST(KeptJournal, ItOpensWithItsTimerAndIsNotComplete) {
  const summary run =
      summarise(open_recording(source_folder() / "tests/recordings/killed_journal.kerntime"));
  EXPECT_FALSE(run.complete);
  EXPECT_GE(timer_printing(run, "step took").count, 2U);
}

TEST_F(Journal, WorkOfACallThatIsNotThereIsDamage) {
  out_.settled.row(table::calls, 0, call_row{{1ms, 5us}, launch_});
  out_.settled.row(table::ops, 0, op_row{{3ms, 1ms}, kernel_, 1});
  EXPECT_TRUE(mentions(error_of([&] { so_far(); }), "refers to nothing"));
}

}  // namespace
}  // namespace kerntime::testing
