// What the words around a number are taken to claim.
#include "audit/intent/label.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

void expect_claim(bool label::*claim, names made_by, names not_by) {
  for (const std::string_view words : made_by) EXPECT_TRUE(read_label(words).*claim) << words;
  for (const std::string_view words : not_by) EXPECT_FALSE(read_label(words).*claim) << words;
}

TEST(Labels, WordsAreSplitAsProgrammersWriteThem) {
  expect_claim(&label::copy, {"h2d", "timeForCopy", "run 2copy"}, {"photocopy", "PHOTOCOPY"});
}

TEST(Labels, TheSubjectIsTheLastSuchWordUnlessAVerbComesFirst) {
  expect_claim(&label::launch, {"time of the launch", "time to launch kernel", "executing launch"},
               {"launch kernel time"});
  expect_claim(&label::setup, {"初始化", "time after kernel load"}, {"time after warm-up"});
}

TEST(Labels, AMeanOrARateIsOfNoWhole) {
  expect_claim(&label::whole_program, {"end to end"}, {"mean end to end"});
  expect_claim(&label::total, {"frame time"}, {"time per frame"});
}

TEST(Labels, ManagedMemoryAllowsForMigrationUnlessAKernelIsClaimed) {
  expect_claim(&label::migration, {"managed", "kernel with page faults"}, {"managed kernel"});
}

TEST(Labels, OnlyAStartsNameSettlesAPairWithAStops) {
  EXPECT_TRUE(are_named_start_and_stop("t_start = now()", "t_end = now()"));
  EXPECT_FALSE(are_named_start_and_stop("seed = now()", "t_end = now()"));
}

}  // namespace
}  // namespace kerntime::testing
