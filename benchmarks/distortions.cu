// The loops that tracing distorts most: `distortions empty|graph|blocks [STEPS]`. Each prints its
// mean step.
#include <string>

#include "../tests/gpu/cases/loops/loops.cuh"

__global__ void empty() {}
__global__ void tick(unsigned long long* count) { atomicAdd(count, 1); }
__global__ void halve(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5F; }

int main(int argc, char** argv) {
  const std::string which = argc > 1 ? argv[1] : "empty";
  const auto steps_or = [&](int usual) { return argc > 2 ? std::stoi(argv[2]) : usual; };
  if (which == "empty") {
    for (timed_steps step(steps_or(300'000)); step.next();) empty<<<1, 1>>>();
  } else if (which == "blocks") {
    auto* values = zeros<float>(1 << 28);
    for (timed_steps step(steps_or(200)); step.next();) halve<<<1 << 20, 256>>>(values);
  } else {
    auto* count = zeros<unsigned long long>(1);
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    for (int i = 0; i < 2000; ++i) tick<<<1, 1, 0, stream>>>(count);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&ready, graph, 0);
    for (timed_steps step(steps_or(500)); step.next();) cudaGraphLaunch(ready, stream);
  }
}
