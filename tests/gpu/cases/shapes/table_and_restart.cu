// A table whose columns have no labels, and a mean whose start each repeat reads again.
#include "shapes.cuh"

void print_table() {
  printf("%6s %8s %8s\n", "size", "first", "second");
  for (const int size : {300, 700, 1900, 4100, 9700}) {
    double t = wall_ms();  // right
    spin<<<1, 1>>>(size * us);
    cudaDeviceSynchronize();
    const double first = wall_ms() - t;
    t = wall_ms();  // right
    spin<<<1, 1>>>(3 * size * us);
    cudaDeviceSynchronize();
    printf("%6d %8.2f %8.2f\n", size, first, wall_ms() - t);
  }
}

void print_mean() {
  double t = 0;
  for (int i = 0; i < 20; ++i) {
    t = wall_ms();  // wrong: wrong-count
    spin<<<1, 1>>>(2 * ms);
    cudaDeviceSynchronize();
  }
  printf("mean time: %f ms\n", (wall_ms() - t) / 20);
}

int main() {
  warm_up();
  print_table();
  print_mean();
}
