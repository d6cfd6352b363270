// One pair of events prints a mean for each of six tiles.
#include "shapes.cuh"

int main() {
  warm_up();
  cudaEvent_t a = make_event(), b = make_event();
  for (int tile : {160, 80, 40, 20, 21, 23}) {
    float sum = 0;
    for (int i = 0; i < 500; ++i) {
      cudaEventRecord(a);  // right
      spin<<<1, 1>>>(tile * us);
      cudaEventRecord(b);
      cudaEventSynchronize(b);
      float t = 0;
      cudaEventElapsedTime(&t, a, b);
      sum += t;
    }
    printf("tile %d takes %.4f ms\n", tile, sum / 500);
  }
}
