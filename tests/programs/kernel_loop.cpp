// `kernel_loop STEPS MICROSECONDS [TWIST]` runs steps of ten kernels on the stand-in for CUPTI. The
// last of each takes that long, and the others a tenth of it. Half-way, it launches one other
// kernel, or else pauses if the twist says so. It can also go on to evaluate, or be killed.
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const std::string_view twist = argc > 3 ? argv[3] : "";
  reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "InitializeInjection"))();
  void* cupti = dlopen(std::getenv("KERNTIME_CUPTI"), RTLD_LAZY);
  reinterpret_cast<void (*)()>(dlsym(cupti, "play_start"))();
  const auto launch =
      reinterpret_cast<void (*)(const char*, uint64_t)>(dlsym(cupti, "play_kernel"));
  const long steps = std::strtol(argv[1], nullptr, 10);
  const uint64_t length = 1000 * std::strtoul(argv[2], nullptr, 10);
  const auto forward = [&] {
    nvtxRangePushA("forward");
    launch("first", length / 10);
    for (int i = 0; i < 8; ++i) launch("middle", length / 10);
    nvtxRangePop();
  };
  const auto began = std::chrono::steady_clock::now();
  for (long step = 0; step < steps; ++step) {
    forward();
    launch("last", length);
    if (step == steps / 2) twist == "pauses" ? void(sleep(1)) : launch("rare", length);
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  std::printf("all kernels: %.6f s\n", took.count());
  for (long step = 0; twist == "evaluates" && step < steps; ++step) forward();
  if (twist == "is_killed") raise(SIGKILL);
}
