// The warm-up's reading is thrown away.
#include "shapes.cuh"

double step_ms(std::uint64_t length) {
  double t = wall_ms();  // right
  spin<<<1, 1>>>(length);
  cudaDeviceSynchronize();
  return wall_ms() - t;
}

int main() {
  cudaFree(nullptr);
  step_ms(200 * us);  // a warm-up, whose reading nobody sees
  printf("step: %.4f ms\n", step_ms(200 * us));
}
