#include <kerntime/bench.hpp>

__global__ void nothing() {}

int main(int argc, char** argv) {
  kerntime::suite suite;
  suite.add("launch", [](kerntime::bench& b) {
    b.measure(kerntime::gpu("nothing", [](cudaStream_t s) { nothing<<<1, 1, 0, s>>>(); }));
  });
  return suite.run(argc, argv);
}
