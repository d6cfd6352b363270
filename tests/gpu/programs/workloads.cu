// Work of known size in each shape that the recorder and the ledger must handle.
#include <cuda.h>
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <algorithm>
#include <thread>
#include <vector>

#include "../cases/cases.cuh"

template <class T>
T* device_array(std::size_t count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  return memory;
}

// 100 ms of kernel, waited for by each call that waits without saying so.
void hidden_waits() {
  warm_up();
  int* on_gpu = device_array<int>(1);
  int on_host = 0;
  spin<<<1, 1>>>(50 * ms);
  cudaMemcpy(&on_host, on_gpu, sizeof on_host, cudaMemcpyDeviceToHost);
  spin<<<1, 1>>>(50 * ms);
  cudaFree(on_gpu);
}

// 300 ms of kernels, most of it spent blocked in launches.
void full_queue() {
  warm_up();
  for (int i = 0; i < 3000; ++i) spin<<<1, 1>>>(100 * us);
}

// 100 ms of waiting by polls, then 50 ms of host work between polls.
void polling() {
  warm_up();
  spin<<<1, 1>>>(50 * ms);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) {
  }
  cudaEvent_t done = make_event();
  spin<<<1, 1>>>(50 * ms);
  cudaEventRecord(done);
  while (cudaEventQuery(done) == cudaErrorNotReady) usleep(200);
  spin<<<1, 1>>>(50 * ms);
  while (cudaStreamQuery(nullptr) == cudaErrorNotReady) host_work(50000);
}

// 64 MiB each way through pageable memory, a memset, and then 64 MiB up from pinned memory while a
// 30 ms kernel runs.
void copies() {
  warm_up();
  const std::size_t bytes = 64 << 20;
  char* on_gpu = device_array<char>(bytes);
  std::vector<char> pageable(bytes, 1);
  cudaMemcpy(on_gpu, pageable.data(), bytes, cudaMemcpyHostToDevice);
  cudaMemcpy(pageable.data(), on_gpu, bytes, cudaMemcpyDeviceToHost);
  cudaMemset(on_gpu, 0, bytes);
  char* pinned = nullptr;
  cudaMallocHost(&pinned, bytes);
  cudaStream_t computing = make_stream();
  cudaStream_t copying = make_stream();
  cudaDeviceSynchronize();
  spin<<<1, 1, 0, computing>>>(30 * ms);
  cudaMemcpyAsync(on_gpu, pinned, bytes, cudaMemcpyHostToDevice, copying);
}

void pageable_loop() {
  warm_up();
  const std::size_t bytes = 16 << 20;
  char* on_gpu = device_array<char>(bytes);
  std::vector<char> pageable(bytes, 1);
  for (int i = 0; i < 30; ++i) cudaMemcpy(on_gpu, pageable.data(), bytes, cudaMemcpyHostToDevice);
}

void tiny_launches() {
  warm_up();
  for (int i = 0; i < 3000; ++i) empty<<<1, 1>>>();
}

void busy_launches() {
  warm_up();
  for (int i = 0; i < 3000; ++i) spin<<<1, 1>>>(20 * us);
}

void wait_in_loop() {
  warm_up();
  for (int i = 0; i < 1500; ++i) {
    spin<<<1, 1>>>(2 * us);
    cudaDeviceSynchronize();
  }
}

void allocation_loop() {
  warm_up();
  for (int i = 0; i < 100; ++i) {
    float* values = device_array<float>(4 << 20);
    scale<<<1, 32>>>(values, 32, 2.0f);
    cudaFree(values);
  }
}

void large_grid() {
  const int count = 1 << 26;
  float* values = device_array<float>(count);
  for (int i = 0; i < 5; ++i) scale<<<count / 256, 256>>>(values, count, 1.0f);
}

// Four threads each run ten 2 ms kernels on a stream of their own, at the same time.
void threads() {
  warm_up();
  std::vector<std::thread> workers;
  for (int t = 0; t < 4; ++t) {
    workers.emplace_back([] {
      cudaStream_t stream = make_stream();
      for (int i = 0; i < 10; ++i) spin<<<1, 1, 0, stream>>>(2 * ms);
      cudaStreamSynchronize(stream);
    });
  }
  for (std::thread& worker : workers) worker.join();
}

// Three captured kernels, replayed five times in all.
void graphs() {
  cudaStream_t stream = make_stream();
  cudaGraphExec_t graph = make_graph(stream, 3, 1 * ms);
  for (int i = 0; i < 4; ++i) cudaGraphLaunch(graph, stream);
}

// The GPU runs each replay sooner than the host can launch the next.
void tiny_graphs() {
  cudaStream_t stream = make_stream();
  cudaGraphExec_t graph = make_graph(stream, 1, 1);
  for (int i = 0; i < 3000; ++i) cudaGraphLaunch(graph, stream);
}

// NVTX is called before CUDA is.
void ranges() {
  nvtxRangePushA("outer \x1b[31m\"red\"\xff");
  warm_up();
  nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t step{};
  step.version = NVTX_VERSION;
  step.size = sizeof step;
  step.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  step.message.registered = nvtxDomainRegisterStringA(domain, "step");
  for (int i = 0; i < 3; ++i) {
    nvtxDomainRangePushEx(domain, &step);
    spin<<<1, 1>>>(5 * ms);
    nvtxDomainRangePop(domain);
  }
  const nvtxRangeId_t waiting = nvtxRangeStartW(L"wait \u00b5");
  cudaDeviceSynchronize();
  std::thread([&] { nvtxRangeEnd(waiting); }).join();
  nvtxRangePop();
}

// 4 MiB go to the GPU and come back, on demand.
void managed() {
  const int count = 1 << 20;
  float* values = nullptr;
  if (cudaMallocManaged(&values, count * sizeof(float)) != cudaSuccess) return;
  std::fill_n(values, count, 1.0f);
  scale<<<count / 256, 256>>>(values, count, 2.0f);
  cudaDeviceSynchronize();
  if (std::count(values, values + count, 2.0f) != count) std::abort();
  cudaFree(values);
}

// Only the two 5 ms kernels are inside the range.
void profiler_range() {
  warm_up();
  spin<<<1, 1>>>(20 * ms);
  cudaDeviceSynchronize();
  for (int i = 0; i < 2; ++i) {
    cudaProfilerStart();
    spin<<<1, 1>>>(5 * ms);
    cudaDeviceSynchronize();
    cudaProfilerStop();
    spin<<<1, 1>>>(20 * ms);
    cudaDeviceSynchronize();
  }
}

// A 10 ms kernel at a time, for 1.5 s.
void steady() {
  for (int i = 0; i < 150; ++i) {
    spin<<<1, 1>>>(10 * ms);
    cudaDeviceSynchronize();
  }
}

template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint(name, &address, cudaEnableDefault);
#endif
  return reinterpret_cast<Function*>(address);
}

// A 7 ms kernel, launched, waited for and timed through the driver's own calls.
void driver_api() {
  warm_up();
  CUfunction kernel = nullptr;
  cudaGetFuncBySymbol(&kernel, reinterpret_cast<void*>(spin));
  const auto record = driver_function<CUresult(CUevent, CUstream)>("cuEventRecord");
  const auto launch = driver_function<decltype(cuLaunchKernel)>("cuLaunchKernel");
  CUevent start = make_event();
  CUevent stop = make_event();
  std::uint64_t length = 7 * ms;
  void* arguments[] = {&length};
  record(start, nullptr);
  launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
  record(stop, nullptr);
  driver_function<CUresult(CUevent)>("cuEventSynchronize")(stop);
  float milliseconds = 0;
  driver_function<CUresult(float*, CUevent, CUevent)>("cuEventElapsedTime")(&milliseconds, start,
                                                                            stop);
  std::printf("kernel: %f ms\n", milliseconds);
}

int main(int argc, char** argv) {
  return run_case(
      argc, argv,
      {CASE(hidden_waits), CASE(full_queue), CASE(polling), CASE(copies), CASE(pageable_loop),
       CASE(tiny_launches), CASE(busy_launches), CASE(wait_in_loop), CASE(allocation_loop),
       CASE(large_grid), CASE(threads), CASE(graphs), CASE(tiny_graphs), CASE(ranges),
       CASE(managed), CASE(profiler_range), CASE(steady), CASE(driver_api)});
}
