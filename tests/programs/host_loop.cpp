// A loop on the stand-in for CUPTI, whose host code takes up most of each step.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

template <class Function>
Function* symbol(const char* variable, const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(std::getenv(variable), RTLD_NOW), name));
}

volatile unsigned mixed = 1;

}  // namespace

int main() {
  symbol<int()>("CUDA_INJECTION64_PATH", "InitializeInjection")();
  symbol<void()>("KERNTIME_CUPTI", "play")();
  auto* step = symbol<void()>("KERNTIME_CUPTI", "play_step");
  int interrupted = 0;
  for (int i = 0; i < 200; ++i) {
    step();
    for (int round = 0; round < 300'000; ++round) mixed = mixed * 3 + 1;  // computes
    interrupted += usleep(4000) != 0 ? 1 : 0;                             // sleeps
  }
  std::printf("interrupted %d\n", interrupted);
}
