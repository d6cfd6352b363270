// Programs that time themselves without CUDA. The tests find lines by the marks in their comments.
#include <omp.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <ctime>
#include <iostream>
#include <random>
#include <thread>
#include <vector>

#include "scenarios.hpp"

namespace {

using steady = std::chrono::steady_clock;

double ms_since(steady::time_point start) {
  return std::chrono::duration<double, std::milli>(steady::now() - start).count();
}

[[gnu::noinline]] double wall_seconds() {
  timeval now{};
  gettimeofday(&now, nullptr);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_usec) * 1e-6;
}

double ms_between(const timespec& start, const timespec& stop) {
  return static_cast<double>(stop.tv_sec - start.tv_sec) * 1e3 +
         static_cast<double>(stop.tv_nsec - start.tv_nsec) * 1e-6;
}

void compute(long steps) {
  volatile double x = 1;
  for (long i = 0; i < steps; ++i) x = x * 0.999 + 0.5;
}

class guard {
 public:
  [[gnu::noinline]] guard() : start_(steady::now()) {}
  [[gnu::noinline]] ~guard() {
    std::cerr << "scope took " << ms_since(start_) << " ms" << std::endl;
  }

 private:
  steady::time_point start_;
};

// The heading and half a row come before any clock is read.
void table() {
  std::printf("%-8s| %-12s| %-12s| %s\n", "Method", "Fill (ms)", "Sleep (ms)", "Size (MB)");
  std::puts("--------+-------------+-------------+----------");
  for (const char* method : {"naive", "naive", "naive"}) {
    std::printf("%-8s| ", method);
    const auto start = steady::now();
    usleep(2000);
    const std::chrono::duration<double, std::milli> fill = steady::now() - start;
    const auto second_start = steady::now();
    usleep(4000);
    const std::chrono::duration<double, std::micro> sleep = steady::now() - second_start;
    std::printf("%-12.5f| %-12.2f| 64\n", fill.count(), sleep.count());
  }
}

void divided_as_integers() {
  const auto start = steady::now();
  usleep(2000);
  const long seconds = (steady::now() - start).count() / 1'000'000'000;
  std::printf("CPU time: %f\n", static_cast<double>(seconds));
}

void unused_result() {
  const auto start = steady::now();
  [[maybe_unused]] long sum = 0;
  for (long i = 0; i < 1'000'000; ++i) sum += i * i;
  const auto stop = steady::now();
  std::printf("CPU time: %f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
}

void brief_work() {
  const auto start = steady::now();
  compute(10);
  const auto stop = steady::now();
  std::printf("CPU time: %f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
}

steady::time_point last_tic;
[[gnu::noinline]] void tic() { last_tic = steady::now(); }
[[gnu::noinline]] double toc() { return ms_since(last_tic); }
[[gnu::noinline]] void brief_call() { compute(1000); }

void three_calls() {
  tic();
  brief_call();
  const double took = toc();
  std::printf("CPU time: %f ms\n", took);
}

void empty_on_purpose() {
  const auto start = steady::now();
  // Nothing is timed here.
  const auto stop = steady::now();
  std::printf("baseline: %f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
}

void other_zeros() {
  const auto start = steady::now();
  usleep(2000);
  const double seconds = ms_since(start) / 1000;
  std::printf("simulation time: 0.000000\ntime per item: %f s\n", seconds / 1e6);
}

void every_clock() {
  timespec start{};
  timespec stop{};
  clock_gettime(CLOCK_MONOTONIC, &start);
  usleep(3000);
  clock_gettime(CLOCK_MONOTONIC, &stop);
  std::printf("clock_gettime %f ms\n", ms_between(start, stop));
  timespec_get(&start, TIME_UTC);
  usleep(4000);
  timespec_get(&stop, TIME_UTC);
  std::printf("timespec_get %f ms\n", ms_between(start, stop));
  const double wall = wall_seconds();
  usleep(5000);
  std::printf("gettimeofday %f s\n", wall_seconds() - wall);
  const auto began = steady::now();
  usleep(6000);
  std::printf("std::chrono %f ms\n", ms_since(began));
  const double omp = omp_get_wtime();
  usleep(7000);
  std::printf("omp_get_wtime %f s\n", omp_get_wtime() - omp);
  const std::clock_t ticks = std::clock();
  compute(3'000'000);
  std::printf("clock %f s\n", static_cast<double>(std::clock() - ticks) / CLOCKS_PER_SEC);
}

void wrappers() {
  const double start = wall_seconds();  // wrapper-start
  usleep(5000);
  const double stop = wall_seconds();  // wrapper-stop
  std::printf("wrapped: %.3f ms\n", (stop - start) * 1e3);
  {
    const guard scope;  // guard-start
    usleep(5000);
  }  // guard-stop
  usleep(1);
}

void loops() {
  double sum = 0;
  for (int i = 0; i < 20; ++i) {
    const auto start = steady::now();
    usleep(500);
    sum += ms_since(start);
  }
  std::printf("mean %.5f ms\n", sum / 20);
  double best = 1e9;
  for (int i = 0; i < 10; ++i) {
    const auto start = steady::now();
    usleep(700);
    best = std::min(best, ms_since(start));
  }
  std::printf("best %.5f ms\n", best);
  for (int i = 0; i < 5; ++i) {
    const auto start = steady::now();
    usleep(900);
    std::printf("step %d: %.4f ms\n", i, ms_since(start));
  }
}

void whole_milliseconds() {
  const auto start = steady::now();
  usleep(12000);
  const auto took = std::chrono::duration_cast<std::chrono::milliseconds>(steady::now() - start);
  std::ios::sync_with_stdio(false);
  std::cout << "Elapsed: " << took.count() << " ms";
}

void label_above() {
  const double start = wall_seconds();
  usleep(5000);
  std::printf("Time in seconds:\n%f\n", (wall_seconds() - start) * 1e3);
}

void rate_only() {
  const auto start = steady::now();
  usleep(5000);
  std::printf("%.2f GB/s\n", 123.0 / ms_since(start));
}

void clock_while_asleep() {
  const std::clock_t start = std::clock();
  usleep(50000);
  std::printf("elapsed %f ms\n", 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
}

void whole_seconds() {
  const std::time_t start = std::time(nullptr);
  usleep(200000);
  std::printf("took %.0f seconds\n", std::difftime(std::time(nullptr), start));
}

void milliseconds_called_seconds() {
  const auto start = steady::now();
  usleep(5000);
  std::printf("took %f seconds\n", ms_since(start));
}

void seconds_called_milliseconds() {
  const auto start = steady::now();
  usleep(50000);
  std::printf("took %f ms\n", ms_since(start) / 1000);
}

void thousand_repeats() {
  const auto start = steady::now();
  for (int i = 0; i < 1000; ++i) compute(5000);
  std::printf("time: %f ms\n", ms_since(start) / 1000);
}

void log_timestamps() {
  const double origin = wall_seconds();
  for (const char* event : {"starting", "loading", "done"}) {
    usleep(2000);
    std::printf("[%.6f] %s\n", wall_seconds() - origin, event);
  }
  std::printf("%.6f closing\n", wall_seconds());
  usleep(2000);
  std::printf("%.6f closed\n", wall_seconds());
}

void waits_that_are_not_timers() {
  const auto deadline = steady::now() + std::chrono::milliseconds(3);
  while (steady::now() < deadline) {
  }
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable never_signalled;
  never_signalled.wait_for(lock, std::chrono::milliseconds(2));
  std::this_thread::sleep_until(steady::now() + std::chrono::milliseconds(1));
  std::printf("finished 3 jobs\n");
}

// A hundred reads, then hundreds of three-digit numbers that have nothing to do with them.
void decoys() {
  std::mt19937 random(1);
  for (int i = 0; i < 100; ++i) {
    wall_seconds();
    usleep(100 + static_cast<unsigned>(random() % 800));
  }
  for (int i = 0; i < 300; ++i) {
    std::printf("item %d weighs %u, limit %u us\n", i, static_cast<unsigned>(100 + random() % 900),
                static_cast<unsigned>(100 + random() % 900));
  }
}

void secrets() {
  const auto start = steady::now();
  std::printf("password hunter2 and pin 4711\n");
  usleep(2000);
  std::printf("work took %f ms\n", ms_since(start));
}

void threads() {
  std::vector<std::thread> workers;
  workers.reserve(4);
  for (int i = 0; i < 4; ++i) {
    workers.emplace_back([] {
      const auto start = steady::now();
      usleep(5000);
      std::printf("worker took %f ms\n", ms_since(start));
    });
  }
  for (std::thread& worker : workers) worker.join();
}

[[gnu::always_inline]] inline void print_a_rate() {
  const auto start = steady::now();  // twice-start
  usleep(3000);
  const auto stop = steady::now();  // twice-stop
  std::printf("%.0f items\n", 1e3 / std::chrono::duration<double>(stop - start).count());
}

// As when a compiler unrolls a loop: two copies of the code, at the same lines.
void inlined_twice() { print_a_rate(), print_a_rate(); }

void flood() {
  const auto start = steady::now();
  for (int i = 0; i < 400'000; ++i) wall_seconds();
  for (int i = 0; i < 100'000; ++i) std::printf("row %d\n", i);
  std::printf("all of it took %f ms\n", ms_since(start));
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {SCENARIO(every_clock),
                       SCENARIO(wrappers),
                       SCENARIO(loops),
                       SCENARIO(whole_milliseconds),
                       SCENARIO(label_above),
                       SCENARIO(rate_only),
                       SCENARIO(clock_while_asleep),
                       SCENARIO(whole_seconds),
                       SCENARIO(milliseconds_called_seconds),
                       SCENARIO(seconds_called_milliseconds),
                       SCENARIO(thousand_repeats),
                       SCENARIO(log_timestamps),
                       SCENARIO(waits_that_are_not_timers),
                       SCENARIO(decoys),
                       SCENARIO(secrets),
                       SCENARIO(threads),
                       SCENARIO(inlined_twice),
                       SCENARIO(flood),
                       SCENARIO(unused_result),
                       SCENARIO(brief_work),
                       SCENARIO(three_calls),
                       SCENARIO(empty_on_purpose),
                       SCENARIO(other_zeros),
                       SCENARIO(table),
                       SCENARIO(divided_as_integers)});
}
