// What the self-timing programs share: kernels of known length, and a main that runs one case.
#pragma once

#include <cuda_runtime.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <map>
#include <string>

constexpr std::uint64_t us = 1000;
constexpr std::uint64_t ms = 1000 * us;

__device__ inline std::uint64_t global_time_ns() {
  std::uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Each program is one file, so the kernels can be defined here.
// Keeps the GPU busy for `ns` nanoseconds, whatever its clock rate.
__global__ void spin(std::uint64_t ns) {
  const std::uint64_t start = global_time_ns();
  while (global_time_ns() - start < ns) {
  }
}

__global__ void empty() {}

__global__ void scale(float* values, int count, float factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] *= factor;
}

// Creates the context and loads both kernels.
inline void warm_up() {
  spin<<<1, 1>>>(1);
  scale<<<1, 1>>>(nullptr, 0, 1.0f);
  cudaDeviceSynchronize();
}

// Keeps the calling thread busy, for a few nanoseconds a step, without reading a clock.
inline void host_work(long steps) {
  volatile double x = 1.0;
  for (long i = 0; i < steps; ++i) x = x * 0.999 + 0.5;
}

inline cudaEvent_t make_event(unsigned flags = cudaEventDefault) {
  cudaEvent_t event;
  cudaEventCreateWithFlags(&event, flags);
  return event;
}

inline cudaStream_t make_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

// Captures a chain of `kernels` spins, and replays it once so that it is warm.
inline cudaGraphExec_t make_graph(cudaStream_t stream, int kernels, std::uint64_t ns_each) {
  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < kernels; ++i) spin<<<1, 1, 0, stream>>>(ns_each);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphExec_t executable;
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  cudaGraphDestroy(graph);
  cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  return executable;
}

inline double monotonic_seconds() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

class stopwatch {
 public:
  void start() { started_ = std::chrono::steady_clock::now(); }
  void stop() { total_ += std::chrono::steady_clock::now() - started_; }
  double milliseconds() const { return std::chrono::duration<double, std::milli>(total_).count(); }

 private:
  std::chrono::steady_clock::time_point started_;
  std::chrono::steady_clock::duration total_{};
};

class scope_timer {
 public:
  explicit scope_timer(const char* name) : name_(name), start_(monotonic_seconds()) {}
  ~scope_timer() {
    std::fprintf(stderr, "[%s] %.3f ms\n", name_, (monotonic_seconds() - start_) * 1e3);
  }

 private:
  const char* name_;
  double start_;
};

#define CASE(function) \
  { #function, function }

// Runs the case that the command line names, or lists the cases.
inline int run_case(int argc, char** argv, const std::map<std::string, void (*)()>& cases) {
  const auto found = argc == 2 ? cases.find(argv[1]) : cases.end();
  if (found == cases.end()) {
    for (const auto& entry : cases) std::puts(entry.first.c_str());
    return 2;
  }
  found->second();
  cudaDeviceSynchronize();
  return 0;
}
