// Each lap's stop is the next one's start, and only statistics are printed.
#include <algorithm>
#include <ctime>
#include <iostream>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "shapes.cuh"

__global__ void smooth() { spin_us(800); }
__global__ void align() { spin_us(1500); }
__global__ void fuse() { spin_us(3000); }
__global__ void cast_rays() { spin_us(2000); }

struct Laps {
  static double seconds() { return double(std::clock()) / CLOCKS_PER_SEC; }
  double begin() { return previous = seconds(); }
  double lap(const std::string& stage) {
    const double now = seconds();
    times[stage].push_back(now - previous);
    return previous = now;
  }
  void print() const {
    for (const auto& [stage, t] : times)
      std::cout << stage << ":\t" << std::accumulate(t.begin(), t.end(), 0.0) / t.size() * 1000
                << "\t(worst " << *std::max_element(t.begin(), t.end()) * 1000 << ")\n";
  }
  std::map<std::string, std::vector<double>> times;
  double previous = 0;
} laps;

void frame(float* pose) {
  const double first = laps.begin();  // wrong: unwaited-work
  smooth<<<1, 1>>>();
  laps.lap("smoothing");  // wrong: earlier-work
  align<<<1, 1>>>();
  float error;
  cudaMemcpy(&error, pose, sizeof error, cudaMemcpyDeviceToHost);
  laps.lap("alignment");  // wrong: unwaited-work
  fuse<<<1, 1>>>();
  laps.lap("fusion");  // wrong: earlier-work
  cast_rays<<<1, 1>>>();
  cudaDeviceSynchronize();
  const double last = laps.lap("rendering");
  laps.times["total"].push_back(last - first);
}

int main() {
  float* pose;
  cudaMalloc(&pose, 64);
  for (int i = 0; i < 30; ++i) frame(pose);
  laps.print();
}
