// How do I time a kernel without making the CPU wait? The host works on while a 100 ms kernel runs.
#include <cstdio>
#include <iostream>
#include <kerntime/timers.hpp>
#include <thread>

__global__ void work_for(unsigned long long ns) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < ns);
}

int main() {
  work_for<<<1, 1>>>(0);
  if (cudaDeviceSynchronize() != cudaSuccess)
    std::puts("There is no usable GPU, so only the host's times are real.");

  kerntime::timers timers;
  kerntime::stopwatch whole;
  for (int frame = 0; frame < 5; ++frame) {
    const auto all = timers.gpu("frame");
    {
      const auto simulate = timers.gpu("simulate");
      work_for<<<1, 1>>>(100'000'000);
    }
    const auto prepare = timers.host("prepare the next");
    std::this_thread::sleep_for(std::chrono::milliseconds(80));
  }
  std::cout << timers.finish();
  std::printf("\nIn all %.0f ms, where taking turns would need 900 ms.\n",
              whole.elapsed().count() / 1e6);
}
