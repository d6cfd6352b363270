// The timers in awkward places. Each case saves its summary as scopes.json.
#include <kerntime/timers.hpp>
#include <stdexcept>
#include <thread>

#include "../cases/cases.cuh"

kerntime::timers timers(16);

void require(bool holds) {
  if (!holds) std::exit(1);
}

// The threads' first CUDA call is a scope's.
void nested() {
  const auto work = [] {
    const auto outer = timers.gpu("outer", cudaStreamPerThread);
    spin<<<1, 1, 0, cudaStreamPerThread>>>(10 * ms);
    const auto inner = timers.gpu("inner", cudaStreamPerThread);
    spin<<<1, 1, 0, cudaStreamPerThread>>>(20 * ms);
  };
  warm_up();
  std::thread first(work), second(work);
  first.join(), second.join();
}

void captured() {
  warm_up();
  cudaStream_t stream = make_stream(cudaStreamDefault);
  { const auto earlier = timers.gpu("earlier", stream); }
  cudaGraph_t graph;
  {
    const auto straddles = timers.gpu("straddles", stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  }
  {
    const auto inside = timers.gpu("inside", stream);
    const auto legacy = timers.gpu("legacy");
    spin<<<1, 1, 0, stream>>>(1 * ms);
    timers.poll();
  }
  std::size_t nodes = 0;
  require(cudaStreamEndCapture(stream, &graph) == cudaSuccess &&
          cudaGraphGetNodes(graph, nullptr, &nodes) == cudaSuccess && nodes == 1);
}

void exhausted() {
  warm_up();
  spin<<<1, 2048>>>(0);  // leaves an error
  spin<<<1, 1>>>(100 * ms);
  const cudaError_t error = cudaPeekAtLastError();
  for (int i = 0; i < 40; ++i) const auto scope = timers.gpu("queued");
  require(timers.poll().scopes[0].in_flight == 16 && error != cudaSuccess &&
          cudaGetLastError() == error);
}

void reset() {
  warm_up();
  { const auto scope = timers.gpu("before"); }
  cudaDeviceReset();
  warm_up();
  kerntime::stopwatch watch(nullptr);
  {
    const auto scope = timers.gpu("after");
    spin<<<1, 1>>>(10 * ms);
  }
  require(std::abs(watch.elapsed().count() - 10e6) < 0.5e6);
}

int main(int argc, char** argv) {
  const int status =
      run_case(argc, argv, {CASE(nested), CASE(captured), CASE(exhausted), CASE(reset)});
  timers.finish().save("scopes.json");
  return status;
}
