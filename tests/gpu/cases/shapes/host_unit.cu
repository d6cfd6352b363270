// One printf gives two timers the wrong unit.
#include "shapes.cuh"

double wall_seconds() { return wall_ms() / 1000; }

void report(const char* name, double seconds) { printf("%s: %f ms\n", name, seconds); }

int main() {
  warm_up();
  double t = wall_seconds();  // wrong: wrong-unit
  volatile double x = 1;
  for (int i = 0; i < 10'000'000; ++i) x = x * 0.5 + 1;
  report("reference", wall_seconds() - t);

  double u = wall_seconds();  // wrong: wrong-unit
  spin<<<1, 1>>>(5 * ms);
  cudaDeviceSynchronize();
  report("kernel", wall_seconds() - u);
}
