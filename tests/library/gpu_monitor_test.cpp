// What the library has for each kind of card, with no card at hand.
#include <dlfcn.h>

#include "support/workspace.hpp"

#ifdef KERNTIME_HAS_CUDA
#include "device/gpu_monitor.hpp"

namespace kerntime::testing {
namespace {

TEST(Cards, AMigInstanceHasItsCardsThrottlingAndItsOwnProcesses) {
  if (dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_NOLOAD) != nullptr)
    GTEST_SKIP() << "the real NVML is loaded";
  ASSERT_NE(dlopen((build_folder() / "tests/programs/private/libnvidia-ml.so.1").c_str(), RTLD_NOW),
            nullptr);
  const gpu_condition seen = gpu_monitor("\0\1\2\3\4\5\6\7\10\11\12\13\14\15\16\17").read();
  EXPECT_EQ(seen.throttled_by, "heat");
  EXPECT_EQ(seen.other_processes, 2U);
}

TEST(Cards, TheLibraryHasMachineCodeForEveryGenerationThatTheToolkitKnows) {
  KERNTIME_NEEDS_TOOL("nvcc");
  const outcome missing = workspace().shell(R"(
      for code in $(nvcc --list-gpu-code | grep -E '0$'); do
        grep -qa -- "-arch $code " $B/lib/libkerntime.a || echo $code
      done)");
  EXPECT_EQ(missing.out, "");
}

}  // namespace
}  // namespace kerntime::testing
#endif
