#pragma once

#include "support/workspace.hpp"

// Skips the test without a GPU, or fails it if KERNTIME_REQUIRE_GPU is set.
#define KERNTIME_NEEDS_GPU()                                                         \
  if (!kerntime::testing::has_gpu()) {                                               \
    ASSERT_EQ(std::getenv("KERNTIME_REQUIRE_GPU"), nullptr) << "no usable GPU here"; \
    GTEST_SKIP() << "no usable GPU here";                                            \
  }

namespace kerntime::testing {

bool has_gpu();

// Each test of a GPU program runs twice: on a recording kept in tests/recordings, and live.
enum class source { saved, gpu };

class SavedOrLive : public ::testing::TestWithParam<source> {
 protected:
  void SetUp() override {
    if (GetParam() == source::gpu) {
      KERNTIME_NEEDS_GPU();
    }
  }
};

// `name` is the kept recording's. With KERNTIME_SAVE_RECORDINGS set to a folder, a live run is
// saved there under that name, which is how the kept ones are made.
summary run_of(source from, const std::string& name, const std::string& arguments,
               const std::string& environment = "");

}  // namespace kerntime::testing
