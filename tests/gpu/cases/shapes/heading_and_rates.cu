// A loop that prints only a rate for each reading, and a table whose heading gives the units.
#include "shapes.cuh"

// Its first reading starts CUDA.
void print_rates() {
  for (int i = 0; i < 5; ++i) {
    const double t = wall_ms();  // wrong: one-time-cost
    spin<<<1, 1>>>(20 * ms);
    cudaDeviceSynchronize();
    printf("%.3f GFLOPS\n", 4e5 / (wall_ms() - t));
  }
}

void print_table() {
  printf("size | short (ms) | long (s)\n");
  for (const int size : {300, 700, 1900, 4100}) {
    double t = wall_ms();  // right
    spin<<<1, 1>>>(size * us);
    cudaDeviceSynchronize();
    const double first = wall_ms() - t;
    t = wall_ms();  // wrong: wrong-unit
    spin<<<1, 1>>>(3 * size * us);
    cudaDeviceSynchronize();
    printf("%d | %.4f | %.4f\n", size, first, wall_ms() - t);
  }
}

int main() {
  print_rates();
  print_table();
}
