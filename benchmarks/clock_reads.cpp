// `clock_reads CLOCK N` prints the nanoseconds per read over a hot loop of N reads.
// `clock_reads output N` prints N bytes of numbers instead. Each then prints its peak memory.
#include <sys/resource.h>
#include <sys/time.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace {

[[gnu::noinline]] long wrapped_read() {
  timeval now{};
  gettimeofday(&now, nullptr);
  return now.tv_usec;
}

template <class Step>
void measure(long count, Step step) {
  volatile long sink = 0;
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < count; ++i) sink = sink + step(i);
  const std::chrono::duration<double, std::nano> took = std::chrono::steady_clock::now() - start;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::fprintf(stderr, "ns_each %.2f\npeak_kb %ld\n", took.count() / static_cast<double>(count),
               usage.ru_maxrss);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string_view what = argv[1];
  const long count = std::strtol(argv[2], nullptr, 10);
  if (what == "chrono") {
    measure(count,
            [](long) { return std::chrono::steady_clock::now().time_since_epoch().count() & 1; });
  } else if (what == "gettimeofday") {
    measure(count, [](long) { return wrapped_read(); });
  } else if (what == "clock") {
    measure(count, [](long) { return std::clock() & 1; });
  } else if (what == "output") {
    constexpr long line_bytes = 50;
    measure(count / line_bytes,
            [](long i) { return std::printf("row %14ld has the value %16ld\n", i, i * 7); });
  } else {
    return 2;
  }
}
