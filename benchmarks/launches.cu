// Three launch loops, the worst case for any tracer. Prints microseconds per launch for each, and
// the process's peak memory. `launches N` runs only the first loop, N times.
#include <sys/resource.h>

#include <cstdlib>

#include "../tests/gpu/cases/cases.cuh"

template <class Body>
double microseconds_each(long count, Body body) {
  const double start = monotonic_seconds();
  for (long i = 0; i < count; ++i) body();
  cudaDeviceSynchronize();
  return (monotonic_seconds() - start) * 1e6 / count;
}

int main(int argc, char** argv) {
  warm_up();
  empty<<<1, 1>>>();
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  const long count = argc > 1 ? std::atol(argv[1]) : 200000;
  std::printf("empty %.3f\n", microseconds_each(count, [] { empty<<<1, 1>>>(); }));
  if (argc == 1) {
    std::printf("20us %.3f\n", microseconds_each(20000, [] { spin<<<1, 1>>>(20 * us); }));
    std::printf("waited %.3f\n", microseconds_each(20000, [] {
                  empty<<<1, 1>>>();
                  cudaDeviceSynchronize();
                }));
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("peak_kb %ld\n", usage.ru_maxrss);
}
