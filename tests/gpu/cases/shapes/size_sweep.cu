// One timer prints the least, mean and most of each of eight sizes.
#include "shapes.cuh"

#include <algorithm>

double solve_ms(int size) {
  double t = wall_ms();  // right
  spin<<<1, 1>>>(size * us);
  cudaDeviceSynchronize();
  return wall_ms() - t;
}

int main() {
  warm_up();
  for (int size = 40; size <= 5120; size *= 2) {
    double best = 1e9, worst = 0, sum = 0;
    for (int i = 0; i < 12; ++i) {
      double t = solve_ms(size);
      best = std::min(best, t), worst = std::max(worst, t), sum += t;
    }
    printf("size %4d: %.5f / %.5f / %.5f ms\n", size, best, sum / 12, worst);
  }
}
