#include "support/gpu.hpp"

namespace kerntime::testing {

bool has_gpu() {
  static const bool found = workspace().shell("naive_timer").status == 0;
  return found;
}

summary run_of(source from, const std::string& name, const std::string& arguments,
               const std::string& environment) {
  const std::string file = name + ".kerntime";
  if (from == source::saved) {
    summary run = summarise(open_recording(source_folder() / "tests/recordings" / file), true);
    EXPECT_EQ(run.time.host.total(), run.run.wall);
    return run;
  }
  const workspace folder;
  summary run = folder.record(arguments, environment);
  if (const char* keep = std::getenv("KERNTIME_SAVE_RECORDINGS")) {
    fs::copy_file(folder / "run.kerntime", fs::path(keep) / file,
                  fs::copy_options::overwrite_existing);
  }
  return run;
}

}  // namespace kerntime::testing
