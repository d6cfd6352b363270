// Ways for a CUDA program to end badly. Each first runs thirty 10 ms kernels.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "../cases/cases.cuh"

void work() {
  for (int i = 0; i < 30; ++i) {
    spin<<<1, 1>>>(10 * ms);
    cudaDeviceSynchronize();
  }
}

void crash() {
  work();
  std::raise(SIGSEGV);
}

void killed() {
  work();
  std::raise(SIGKILL);
}

void quick_exit_3() {
  work();
  _exit(3);
}

// The alarm ends it about a second into a wait.
void interrupted_wait() {
  work();
  spin<<<1, 1>>>(1500 * ms);
  alarm(1);
  cudaDeviceSynchronize();
}

void exit_from_handler() {
  work();
  std::signal(SIGALRM, [](int) { std::exit(4); });
  ualarm(20000, 0);
  spin<<<1, 1>>>(100 * ms);
  cudaDeviceSynchronize();
}

void forks() {
  work();
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  waitpid(child, nullptr, 0);
  work();
}

void execs() {
  work();
  execl("/proc/self/exe", "faults", "work", nullptr);
}

void resets() {
  work();
  cudaDeviceReset();
  work();
}

void device_fault() {
  work();
  scale<<<1, 32>>>(nullptr, 32, 2.0f);
  std::exit(cudaDeviceSynchronize() == cudaErrorIllegalAddress ? 5 : 0);
}

void exits_while_running() {
  work();
  spin<<<1, 1>>>(50 * ms);
  std::exit(0);
}

// It is meant to be ended from outside.
void steady_work() {
  work();
  const double start = monotonic_seconds();
  spin<<<1, 1>>>(10 * ms);
  std::printf("step kernel took %.6f s\n", monotonic_seconds() - start);
  std::fflush(stdout);
  for (int i = 0; i < 100; ++i) work();
}

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {CASE(work), CASE(crash), CASE(killed), CASE(quick_exit_3),
                   CASE(interrupted_wait), CASE(exit_from_handler), CASE(forks), CASE(execs),
                   CASE(resets), CASE(device_fault), CASE(exits_while_running), CASE(steady_work)});
}
