// One sound timer, built in several ways.
#include <unistd.h>

#include <chrono>
#include <cstdio>

int main() {
  const auto start = std::chrono::steady_clock::now();
  usleep(20000);
  const auto stop = std::chrono::steady_clock::now();
  std::printf("slept %f ms\n", std::chrono::duration<double, std::milli>(stop - start).count());
}
