// The reader alone, which gets through far more inputs than it does with the reports.
#include "support/whole_run.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kerntime;
  try {
    const stored_run stored = testing::open_bytes({reinterpret_cast<const char*>(data), size});
    slice_cursor(stored, std::vector{stored.recorded().run.wall / 2})
        .each({stored.recorded().run.wall / 2, never}, [](const slice&) {});
  } catch (const error&) {  // NOLINT(bugprone-empty-catch): a refusal is an answer
  }
  return 0;
}
