#include "support/differential.hpp"

#include "base/format.hpp"

namespace kerntime::testing {

outcome expect_no_difference(const workspace& place, const std::string& script,
                             const std::string& name) {
  place.shell("rm -rf alone recorded recordings; mkdir recordings");
  // One name for both runs' folder, since compilers and others write it into their files.
  const auto run = [&](const std::string& recorder, const char* folder) {
    outcome ran = place.shell(text("K=\"{}\"; mkdir here; cd here\n{}", recorder, script));
    fs::rename(place / "here", place / folder);
    return ran;
  };
  const outcome alone = run("", "alone");
  outcome recorded = run(text("kerntime run -o $PWD/recordings/{}.kerntime", name), "recorded");
  EXPECT_LT(alone.status, 124) << "it did not run alone: " << alone.err;
  EXPECT_EQ(recorded.status, alone.status) << script << "\n" << recorded.err;
  EXPECT_EQ(recorded.out, alone.out) << script;
  const outcome files = place.shell("diff -r alone recorded");
  EXPECT_EQ(files.status, 0) << script << "\n" << files.out;
  EXPECT_NE(place.shell("ls recordings").out, "") << "nothing was recorded: " << recorded.err;
  return recorded;
}

}  // namespace kerntime::testing
