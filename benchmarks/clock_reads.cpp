// `clock_reads CLOCK N` prints the nanoseconds per read over a hot loop of N reads.
// `clock_reads output N` prints N bytes of numbers instead, and `clock_reads timers N` prints N
// timers, each under a name of its own. Each then prints its peak memory.
#include <sys/resource.h>
#include <sys/time.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

namespace {

[[gnu::noinline]] long wrapped_read() {
  timeval now{};
  gettimeofday(&now, nullptr);
  return now.tv_usec;
}

int print_timer(long number) {
  const auto start = std::chrono::steady_clock::now();
  for (volatile long work = 0; work < 500 + number % 97 * 9;) work = work + 1;
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  std::string name = std::to_string(number);
  for (char& digit : name) digit = static_cast<char>(digit - '0' + 'a');
  return std::printf("test_%s took %.4f ms\n", name.c_str(), took.count());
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
  } else if (what == "timers") {
    measure(count, print_timer);
  } else if (what == "output") {
    constexpr long line_bytes = 50;
    measure(count / line_bytes,
            [](long i) { return std::printf("row %14ld has the value %16ld\n", i, i * 7); });
  } else {
    return 2;
  }
}
