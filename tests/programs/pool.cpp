// A library whose constructor, under the loader's lock, waits for a thread that uses the hooks.
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <thread>

namespace {

[[gnu::constructor]] void start_pool() {
  std::thread([] { std::printf("started %d\n", std::time(nullptr) > 0 ? 1 : 0); }).join();
}

}  // namespace

extern "C" void timed_nap() {
  const auto start = std::chrono::steady_clock::now();
  usleep(2000);
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  std::fprintf(stderr, "nap took %f ms\n", took.count());
}
