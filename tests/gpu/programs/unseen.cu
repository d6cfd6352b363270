// Work that CUPTI does not see, or sees only if it is asked in time.
#include <cuda_profiler_api.h>
#include <unistd.h>

#include "../cases/cases.cuh"

__global__ void parent() {
  for (int i = 0; i < 5; ++i) spin<<<1, 1>>>(2 * ms);
}

__global__ void relay(cudaGraphExec_t next) { cudaGraphLaunch(next, cudaStreamGraphTailLaunch); }
__global__ void stuck() {
  for (const std::uint64_t start = global_time_ns(); global_time_ns() - start < 2000 * ms;) {
  }
}

template <class Work>
cudaGraphExec_t device_graph(cudaStream_t stream, Work work) {
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work();
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&ready, graph, cudaGraphInstantiateFlagDeviceLaunch);
  cudaGraphUpload(ready, stream);
  return ready;
}

// A right timer around the step, and then a wrong one around a plain kernel.
template <class Step>
void time_both(cudaStream_t stream, Step step) {
  warm_up();
  step();
  cudaStreamSynchronize(stream);
  const double began = monotonic_seconds();
  for (int i = 0; i < 9; ++i) step(), cudaStreamSynchronize(stream);
  std::printf("family kernel time: %.4f ms\n", (monotonic_seconds() - began) * 1e3);
  const double again = monotonic_seconds();
  spin<<<1, 1, 0, stream>>>(20 * ms);
  std::printf("plain kernel time: %.4f ms\n", (monotonic_seconds() - again) * 1e3);
  cudaStreamSynchronize(stream);
}

void children() {
  cudaStream_t s = make_stream();
  time_both(s, [&] { parent<<<1, 1, 0, s>>>(); });
}

void graph_from_device() {
  cudaStream_t s = make_stream();
  cudaGraphExec_t inner = device_graph(s, [&] { spin<<<1, 1, 0, s>>>(10 * ms); });
  cudaGraphExec_t outer = device_graph(s, [&] { relay<<<1, 1, 0, s>>>(inner); });
  time_both(s, [&] { cudaGraphLaunch(outer, s); });
}

void hangs() {
  for (int i = 0; i < 100; ++i) spin<<<1, 1>>>(100 * us), cudaDeviceSynchronize();
  stuck<<<1, 1>>>();
  empty<<<1, 1>>>();
  alarm(1);
  cudaDeviceSynchronize();
}

#if CUDART_VERSION >= 12040
__global__ void count_down(cudaGraphConditionalHandle goes_on) {
  static int turns = 0;
  cudaGraphSetConditional(goes_on, ++turns % 10 != 0 ? 1 : 0);
}

// A graph that loops ten times is made before the first profiler range, and launched in two.
void loop_in_ranges() {
  cudaStream_t stream = make_stream();
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional, {}, {}, {}};
  cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault);
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  cudaGraphNode_t node;
#if CUDART_VERSION >= 13000
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop);
#else
  cudaGraphAddNode(&node, graph, nullptr, 0, &loop);
#endif
  cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                cudaStreamCaptureModeGlobal);
  count_down<<<1, 1, 0, stream>>>(loop.conditional.handle);
  cudaStreamEndCapture(stream, nullptr);
  cudaGraphExec_t ready;
  cudaGraphInstantiateWithFlags(&ready, graph, 0);
  for (int round = 0; round < 4; ++round) {
    if (round % 2 == 1) cudaProfilerStart();
    const double began = monotonic_seconds();
    for (int i = 0; i < 3; ++i) cudaGraphLaunch(ready, stream);
    cudaStreamSynchronize(stream);
    std::printf("loops' kernel time: %.5f ms\n", (monotonic_seconds() - began) * 1e3);
    if (round % 2 == 1) cudaProfilerStop();
  }
}
#else
void loop_in_ranges() { std::exit(77); }
#endif

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {CASE(children), CASE(graph_from_device), CASE(hangs), CASE(loop_in_ranges)});
}
