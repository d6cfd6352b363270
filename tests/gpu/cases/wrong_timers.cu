// Programs whose printed times mislead. `wrong_timers CASE_NAME` runs one.
// expected.tsv lists what an audit must find in each; the verdicts are model-labelled.
// Build: nvcc -O2 -g -std=c++17 -arch=sm_90 -Xcompiler -fopenmp wrong_timers.cu
#include <omp.h>
#include <sys/time.h>
#include <unistd.h>

#include <iomanip>
#include <iostream>
#include <thread>

#include "cases.cuh"

// The guard's scope closes one line before the synchronize.
void guard_ends_before_sync() {
  warm_up();
  {
    scope_timer timer("stencil kernel");
    spin<<<8, 64>>>(12 * ms);
  }
  cudaDeviceSynchronize();
}

// Averaging 200 launches still measures only launches.
void mean_of_launches() {
  warm_up();
  const int repeats = 200;
  const double begin = omp_get_wtime();
  for (int i = 0; i < repeats; ++i) spin<<<1, 32>>>(250 * us);
  const double end = omp_get_wtime();
  cudaDeviceSynchronize();
  std::printf("%d runs, %.2f us per kernel\n", repeats, (end - begin) * 1e6 / repeats);
}

// It waits for the copy stream, while the kernel runs on the compute stream.
void sync_on_other_stream() {
  warm_up();
  cudaStream_t compute = make_stream(), copy = make_stream();
  stopwatch watch;
  watch.start();
  spin<<<1, 32, 0, compute>>>(18 * ms);
  cudaStreamSynchronize(copy);
  watch.stop();
  std::cout << "Compute took " << watch.milliseconds() << " ms" << std::endl;
}

// An asynchronous copy from pinned memory has barely begun when the bandwidth is worked out.
void bandwidth_of_unfinished_copy() {
  warm_up();
  const size_t bytes = 64 << 20;
  void *host, *device;
  cudaMallocHost(&host, bytes);
  cudaMalloc(&device, bytes);
  cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
  const double begin = monotonic_seconds();
  cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice);
  const double seconds = monotonic_seconds() - begin;
  std::printf("Host to device: %.1f GB/s\n", bytes / seconds / 1e9);
}

// A graph launch is as asynchronous as a kernel launch.
void graph_not_waited_for() {
  warm_up();
  cudaStream_t stream = make_stream();
  cudaGraphExec_t graph = make_graph(stream, 4, 3 * ms);
  const auto begin = std::chrono::high_resolution_clock::now();
  cudaGraphLaunch(graph, stream);
  const auto end = std::chrono::high_resolution_clock::now();
  std::cout << "graph execution: "
            << std::chrono::duration_cast<std::chrono::nanoseconds>(end - begin).count() << " ns\n";
}

// Joining the thread that launched a kernel does not wait for the kernel.
void join_is_no_wait() {
  warm_up();
  cudaStream_t stream = make_stream();
  const double begin = monotonic_seconds();
  std::thread worker([stream] { spin<<<1, 32, 0, stream>>>(40 * ms); });
  worker.join();
  std::printf("GPU job finished in %.6f s\n", monotonic_seconds() - begin);
}

// The warm-up kernel is still running at the start, so 5 ms reads as 35 ms.
void warm_up_still_running() {
  warm_up();
  spin<<<1, 32>>>(30 * ms);
  timespec begin, end;
  timespec_get(&begin, TIME_UTC);
  spin<<<1, 32>>>(5 * ms);
  cudaDeviceSynchronize();
  timespec_get(&end, TIME_UTC);
  std::printf("kernel: %.3f ms\n",
              (end.tv_sec - begin.tv_sec) * 1e3 + (end.tv_nsec - begin.tv_nsec) / 1e6);
}

// The first cudaMalloc creates the context, so the GPU seems to lose to the CPU.
void speed_up_includes_context() {
  stopwatch cpu, gpu;
  cpu.start();
  host_work(5000000);
  cpu.stop();
  gpu.start();
  float* device;
  cudaMalloc(&device, 1 << 20);
  spin<<<1, 32>>>(2 * ms);
  cudaDeviceSynchronize();
  gpu.stop();
  std::cout << std::fixed << std::setprecision(3) << "version  time (ms)\n"
            << "CPU      " << cpu.milliseconds() << "\nGPU      " << gpu.milliseconds()
            << "\nspeed-up " << cpu.milliseconds() / gpu.milliseconds() << "x\n";
}

// The side stream forks from the timed stream but never joins it again.
void fork_without_join() {
  warm_up();
  cudaStream_t main_stream = make_stream(), side_stream = make_stream();
  cudaEvent_t start = make_event(), stop = make_event();
  cudaEventRecord(start, main_stream);
  cudaStreamWaitEvent(side_stream, start);
  spin<<<1, 32, 0, main_stream>>>(2 * ms);
  spin<<<1, 32, 0, side_stream>>>(20 * ms);
  cudaEventRecord(stop, main_stream);
  cudaDeviceSynchronize();
  float elapsed = 0;
  cudaEventElapsedTime(&elapsed, start, stop);
  std::printf("both branches: %.3f ms\n", elapsed);
}

// It synchronizes on the start event, so the elapsed-time call fails and zero is printed.
void waits_for_start_event() {
  warm_up();
  cudaEvent_t start = make_event(), stop = make_event();
  cudaEventRecord(start);
  spin<<<1, 32>>>(25 * ms);
  cudaEventRecord(stop);
  cudaEventSynchronize(start);
  float elapsed = 0;
  cudaEventElapsedTime(&elapsed, start, stop);
  std::cout << "Elapsed: " << elapsed << " ms\n";
}

// The launch asks for more shared memory than it may have, so the events time nothing.
void too_much_shared_memory() {
  warm_up();
  cudaEvent_t start = make_event(), stop = make_event();
  cudaEventRecord(start);
  spin<<<16, 128, 96 * 1024>>>(10 * ms);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float elapsed = 0;
  cudaEventElapsedTime(&elapsed, start, stop);
  std::printf("kernel,shared_kb,time_ms\ntiled,96,%.5f\n", elapsed);
}

// clock() stands still while the thread sleeps between polls.
void clock_while_sleeping() {
  warm_up();
  cudaStream_t stream = make_stream();
  const clock_t begin = clock();
  spin<<<1, 32, 0, stream>>>(200 * ms);
  while (cudaStreamQuery(stream) == cudaErrorNotReady) usleep(20000);
  const clock_t end = clock();
  std::printf("GPU time: %f seconds\n", static_cast<double>(end - begin) / CLOCKS_PER_SEC);
}

// clock() adds up the time of four threads, which inflates the CPU baseline.
void clock_over_threads() {
  warm_up();
  const clock_t begin = clock();
#pragma omp parallel num_threads(4)
  host_work(25000000);
  const clock_t end = clock();
  std::printf("OpenMP baseline elapsed: %.3f ms\n", 1000.0 * (end - begin) / CLOCKS_PER_SEC);
}

// The difference is in microseconds, and the label says milliseconds.
void microseconds_called_milliseconds() {
  warm_up();
  timeval begin, end;
  gettimeofday(&begin, nullptr);
  spin<<<1, 32>>>(14 * ms);
  cudaDeviceSynchronize();
  gettimeofday(&end, nullptr);
  const long elapsed = (end.tv_sec - begin.tv_sec) * 1000000 + (end.tv_usec - begin.tv_usec);
  std::printf("Processing time: %ld (ms)\n", elapsed);
}

// A kernel of about a microsecond is timed alone, so the reading is launch and wait.
void tiny_kernel_timed_alone() {
  warm_up();
  float* values;
  cudaMalloc(&values, 32 * sizeof(float));
  cudaMemset(values, 0, 32 * sizeof(float));
  scale<<<1, 32>>>(values, 32, 2.0f);
  cudaDeviceSynchronize();
  const double begin = omp_get_wtime();
  scale<<<1, 32>>>(values, 32, 2.0f);
  cudaDeviceSynchronize();
  std::printf("scale kernel runs in %e s\n", omp_get_wtime() - begin);
}

// The pages are on the host, so the kernel's time is nearly all page faults.
void managed_first_touch() {
  warm_up();
  const int count = 1 << 20;
  float* values;
  if (cudaMallocManaged(&values, count * sizeof(float)) != cudaSuccess) return;
  for (int i = 0; i < count; ++i) values[i] = 1.0f;
  cudaEvent_t start = make_event(), stop = make_event();
  cudaEventRecord(start);
  scale<<<count / 256, 256>>>(values, count, 2.0f);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float elapsed = 0;
  cudaEventElapsedTime(&elapsed, start, stop);
  std::printf("scale kernel: %.4f ms, device bandwidth %.1f GB/s\n", elapsed,
              2.0 * count * sizeof(float) / elapsed / 1e6);
}

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {
                      CASE(guard_ends_before_sync),
                      CASE(mean_of_launches),
                      CASE(sync_on_other_stream),
                      CASE(bandwidth_of_unfinished_copy),
                      CASE(graph_not_waited_for),
                      CASE(join_is_no_wait),
                      CASE(warm_up_still_running),
                      CASE(speed_up_includes_context),
                      CASE(fork_without_join),
                      CASE(waits_for_start_event),
                      CASE(too_much_shared_memory),
                      CASE(clock_while_sleeping),
                      CASE(clock_over_threads),
                      CASE(microseconds_called_milliseconds),
                      CASE(tiny_kernel_timed_alone),
                      CASE(managed_first_touch),
                  });
}
