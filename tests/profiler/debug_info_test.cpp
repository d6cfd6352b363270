#include "base/format.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {
namespace {

TEST(DebugInfo, EveryWayOfBuildingGivesTheSameLines) {
  const workspace folder;
  write_file(folder / "now.h", R"(#include <time.h>
      static inline double now() {
        timespec t; clock_gettime(CLOCK_MONOTONIC, &t); return t.tv_sec + t.tv_nsec / 1e9; })");
  write_file(folder / "nap.cpp", R"(#include <stdio.h>
      #include <unistd.h>
      #include "now.h"
      int main() { [](int length) __attribute__((noinline)) {
        const double start = now();
        usleep(length);
        printf("nap took %.7f s\n", now() - start); }(20000); })");
  const char* apart =
      "-O2; objcopy --only-keep-debug nap nap.debug; objcopy -S --add-gnu-debuglink=nap.debug nap";
  for (const char* how : {"-O0", "-O2 -no-pie", "-O2 -gdwarf-4", "-O2 -gz", "-O2 -flto",
                          "-O2 -gsplit-dwarf", apart}) {
    ASSERT_EQ(folder.shell(text("c++ -g nap.cpp -o nap {}", how)).status, 0) << how;
    EXPECT_EQ(place_of(timer_printing(folder.record("./nap"), "nap took")), "nap.cpp:5-7") << how;
  }
}

}  // namespace
}  // namespace kerntime::testing
