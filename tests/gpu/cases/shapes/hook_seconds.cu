// A hook with three callers prints their sum, in the wrong unit.
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "shapes.cuh"

__global__ void linear() { spin_us(1800); }
__global__ void relu() { spin_us(300); }

class TimingHook {
 public:
  void before() {
    cudaEventCreate(&from_), cudaEventCreate(&to_);
    cudaEventRecord(from_);
  }
  void after(const std::string& name) {
    cudaEventRecord(to_);
    cudaEventSynchronize(to_);
    float elapsed;
    cudaEventElapsedTime(&elapsed, from_, to_);
    history_.emplace_back(name, elapsed);
  }
  double seconds() const {
    double sum = 0;
    for (const auto& call : history_) sum += call.second;
    return sum;
  }

 private:
  cudaEvent_t from_, to_;
  std::vector<std::pair<std::string, float>> history_;
};

void apply(const std::string& name, const std::function<void()>& function, TimingHook* hook) {
  if (hook) hook->before();  // wrong: wrong-unit
  function();
  if (hook) hook->after(name);
}

void forward(TimingHook* hook) {
  apply(
      "linear", [] { linear<<<1, 1>>>(); }, hook);
  apply(
      "relu", [] { relu<<<1, 1>>>(); }, hook);
  apply(
      "linear", [] { linear<<<1, 1>>>(); }, hook);
}

int main() {
  forward(nullptr);
  cudaDeviceSynchronize();
  TimingHook hook;
  for (int batch = 0; batch < 5; ++batch) forward(&hook);
  printf("time in functions: %.4f sec\n", hook.seconds());
}
