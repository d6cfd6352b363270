// Things that a program may do, and must be able to do just the same while it is recorded.
#include <dlfcn.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "scenarios.hpp"

namespace {

volatile std::sig_atomic_t signals_seen = 0;

void timed_nap(const char* name) {
  const auto start = std::chrono::steady_clock::now();
  usleep(2000);
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  std::printf("%s took %f ms\n", name, took.count());
  std::fflush(stdout);
}

// The order that comes out depends on how each stream is buffered.
void mixed_output() {
  std::time(nullptr);
  std::printf("one %d, terminal %d\n", 1, isatty(1));
  std::fputs("two 2\n", stderr);
  std::cout << "three " << 3 << '\n';
  if (write(1, "four 4\n", 7) != 7) std::abort();
  errno = ENOENT;
  std::fprintf(stderr, "five %d: ", 5);
  std::fprintf(stderr, "errno %d\n", errno);
  std::puts("six 6");
  std::putchar('7');
}

void writes_for_ever() {
  std::time(nullptr);
  for (int i = 0;; ++i) std::printf("line %d\n", i);
}

void crashes() {
  timed_nap("before");
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::abort();
}

void is_killed() {
  timed_nap("before");
  std::raise(SIGKILL);
}

void exits_at_once() {
  timed_nap("before");
  _exit(7);
}

void forks_and_execs() {
  timed_nap("parent");
  const pid_t child = fork();
  if (child == 0) {
    timed_nap("child");
    std::exit(0);
  }
  waitpid(child, nullptr, 0);
  execl("/proc/self/exe", "behaviours", "exits_at_once", nullptr);
}

void counts_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGXCPU})
    std::signal(signal, [](int) { signals_seen = signals_seen + 1; });
  std::puts("ready");
  std::fflush(stdout);
  for (int i = 0; i < 1000 && signals_seen == 0; ++i) usleep(10000);
  for (int i = 0; i < 20; ++i) usleep(10000);
  std::printf("signals %d\n", static_cast<int>(signals_seen));
}

void slow_exit() {
  usleep(60000);
  std::atexit([] { usleep(100000); });
}

void closes_descriptors() {
  timed_nap("before");
  for (int descriptor = 3; descriptor < 256; ++descriptor) close(descriptor);
  for (int i = 0; i < 20000; ++i) std::chrono::steady_clock::now();
  timed_nap("after");
}

void reads_for_ever() {
  timed_nap("early");
  for (int i = 0; i < 90000; ++i) std::chrono::steady_clock::now();
  timed_nap("late");
}

void three_naps() {
  timed_nap("first");
  usleep(600000);
  timed_nap("second");
  usleep(600000);
  timed_nap("third");
}

// The library is found only through this program's own RUNPATH.
void loads_a_library() {
  if (dlopen("libgreeter.so", RTLD_NOW) == nullptr) std::abort();
}

// What the CUDA driver does on its first call, and then whatever the fake CUPTI is asked to play.
void starts_cuda() {
  void* tool = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  reinterpret_cast<int (*)()>(dlsym(tool, "InitializeInjection"))();
  const char* stand_in = std::getenv("KERNTIME_CUPTI");
  if (void* fake = stand_in == nullptr ? nullptr : dlopen(stand_in, RTLD_NOW | RTLD_NOLOAD))
    reinterpret_cast<void (*)()>(dlsym(fake, "play"))();
  timed_nap("afterwards");
}

// The name that it asks for is also the soname of the copy that the recorder has loaded.
void brings_its_own_cupti() {
  starts_cuda();
  void* own = dlopen("libnewer_cupti.so", RTLD_NOW);
  std::printf("has the new function %d\n", dlsym(own, "cuptiAddedLater") != nullptr ? 1 : 0);
  using subscribe = int(void**, void (*)(), void*);
  void* handle = nullptr;
  std::printf("subscribed %d\n", reinterpret_cast<subscribe*>(dlsym(own, "cuptiSubscribe"))(
                                     &handle, [] {}, nullptr));
  timed_nap("unseen");
}

}  // namespace

int main(int argc, char** argv) {
  return run_scenario(argc, argv,
                      {SCENARIO(mixed_output), SCENARIO(writes_for_ever), SCENARIO(crashes),
                       SCENARIO(is_killed), SCENARIO(exits_at_once), SCENARIO(forks_and_execs),
                       SCENARIO(counts_signals), SCENARIO(slow_exit), SCENARIO(closes_descriptors),
                       SCENARIO(reads_for_ever), SCENARIO(three_naps), SCENARIO(loads_a_library),
                       SCENARIO(starts_cuda), SCENARIO(brings_its_own_cupti)});
}
