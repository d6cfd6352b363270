// What the scopes of <kerntime/timers.hpp> cost. timers.py reads the figures.
#include <sys/resource.h>

#include <algorithm>
#include <kerntime/timers.hpp>
#include <thread>

#include "../tests/gpu/cases/cases.cuh"

template <class Body>
double nanoseconds_each(int count, Body body) {
  const double began = monotonic_seconds();
  for (int i = 0; i < count; ++i) body();
  return (monotonic_seconds() - began) * 1e9 / count;
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

void host_costs() {
  kerntime::timers timers;
  for (const bool enabled : {true, false}) {
    timers.enable(enabled);
    std::vector<double> costs(9);
    for (double& cost : costs)
      cost = nanoseconds_each(500000, [&] { const auto scope = timers.host("scope"); });
    std::printf("%s %.2f\n", enabled ? "host" : "disabled", median(costs));
  }
}

void gpu_costs() {
  kerntime::timers timers;
  cudaStream_t stream = make_stream();
  cudaEvent_t start = make_event(), stop = make_event();
  constexpr int count = 10000;
  std::vector<double> bare, scoped, returns;
  for (int round = 0; round < 9; ++round) {
    bare.push_back(nanoseconds_each(
        count, [&] { cudaEventRecord(start, stream), cudaEventRecord(stop, stream); }));
    cudaDeviceSynchronize();
    const double in_scopes =
        nanoseconds_each(count, [&] { const auto scope = timers.gpu("scope", stream); });
    scoped.push_back(in_scopes + nanoseconds_each(1, [&] { timers.finish(); }) / count);
  }
  std::printf("bare %.0f\ngpu %.0f\ngpu_dropped %zu\n", median(bare), median(scoped),
              timers.finish().scopes[0].dropped);

  for (int round = 0; round < 5; ++round) {
    returns.push_back(nanoseconds_each(1, [&] {
      const auto scope = timers.gpu("long", stream);
      spin<<<1, 1, 0, stream>>>(100 * ms);
    }));
  }
  const kerntime::time_summary read = timers.finish().scopes[1].gpu;
  std::printf("returns %.0f\nlong %.0f\n", median(returns), read.total.count() / read.count);
}

// One scope in ten is a GPU scope, if there is a GPU.
void many_scopes(bool has_gpu) {
  kerntime::timers timers;
  for (const int millions : {1, 9}) {
    std::vector<std::thread> threads;
    for (int t = 0; t < 8; ++t) {
      threads.emplace_back([&] {
        cudaStream_t stream = has_gpu ? make_stream() : nullptr;
        for (int i = 0; i < millions * 12500; ++i) {
          const auto outer = has_gpu ? timers.gpu("outer", stream) : timers.host("outer");
          for (int inner = 0; inner < 9; ++inner) const auto scope = timers.host("inner");
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("peak_kb_after_%d %ld\n", millions == 1 ? 1 : 10, usage.ru_maxrss);
  }
  const auto scopes = timers.finish().scopes;
  std::printf("counted %zu\ngpu_counted %zu\nmany_dropped %zu\n",
              scopes[0].host.count + scopes[1].host.count, scopes[0].gpu.count, scopes[0].dropped);
}

int main() {
  warm_up();
  const bool has_gpu = cudaGetLastError() == cudaSuccess;
  host_costs();
  if (has_gpu) gpu_costs();
  many_scopes(has_gpu);
}
