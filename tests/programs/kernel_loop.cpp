// `kernel_loop STEPS MICROSECONDS` runs steps of ten kernels on the stand-in for CUPTI. The last of
// each takes that long, and the others a tenth of it. Half-way, it launches one other kernel.
#include <dlfcn.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "InitializeInjection"))();
  void* cupti = dlopen(std::getenv("KERNTIME_CUPTI"), RTLD_LAZY);
  reinterpret_cast<void (*)()>(dlsym(cupti, "play_start"))();
  const auto launch =
      reinterpret_cast<void (*)(const char*, uint64_t)>(dlsym(cupti, "play_kernel"));
  const long steps = std::strtol(argv[1], nullptr, 10);
  const uint64_t length = 1000 * std::strtoul(argv[2], nullptr, 10);
  const auto began = std::chrono::steady_clock::now();
  for (long step = 0; step < steps; ++step) {
    launch("first", length / 10);
    for (int i = 0; i < 8; ++i) launch("middle", length / 10);
    launch("last", length);
    if (step == steps / 2) launch("rare", length);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  std::printf("all kernels: %.6f s\n", took.count());
}
