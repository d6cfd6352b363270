// There is no timer: the clock only seeds random numbers.
#include "shapes.cuh"

#include <cstdlib>
#include <ctime>

void shuffle_and_run() {
  srand(time(nullptr));
  spin<<<1, 1>>>(20 * ms + rand() % 1000);
  cudaDeviceSynchronize();
}

int main() {
  warm_up();
  shuffle_and_run();
  puts("training done");
  shuffle_and_run();
  puts("validation done");
}
