// Programs whose printed times can be believed. `right_timers CASE_NAME` runs one.
// An audit may add notes but must call none of them wrong; the verdicts are model-labelled.
// Build: nvcc -O2 -g -std=c++17 -arch=sm_90 -Xcompiler -fopenmp right_timers.cu
#include <omp.h>
#include <sys/time.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>

#include <algorithm>
#include <iostream>
#include <thread>
#include <vector>

#include "cases.cuh"

// The synchronize is inside the guard's scope.
void guard_covers_sync() {
  warm_up();
  scope_timer timer("stencil kernel");
  spin<<<8, 64>>>(12 * ms);
  cudaDeviceSynchronize();
}

// Milliseconds over 1,000 repeats are microseconds per repeat, so the unit is right.
void thousand_repeats() {
  warm_up();
  cudaEvent_t start = make_event(), stop = make_event();
  cudaEventRecord(start);
  for (int i = 0; i < 1000; ++i) spin<<<1, 32>>>(100 * us);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float elapsed = 0;
  cudaEventElapsedTime(&elapsed, start, stop);
  std::printf("%.3f us per call\n", elapsed);
}

// A query that succeeds is a wait.
void polls_until_done() {
  warm_up();
  cudaStream_t stream = make_stream();
  const auto begin = std::chrono::steady_clock::now();
  spin<<<1, 32, 0, stream>>>(16 * ms);
  while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  const auto end = std::chrono::steady_clock::now();
  std::cout << "done after "
            << std::chrono::duration_cast<std::chrono::microseconds>(end - begin).count()
            << " us\n";
}

// The side stream joins the timed stream before the stop event.
void fork_and_join() {
  warm_up();
  cudaStream_t main_stream = make_stream(), side_stream = make_stream();
  cudaEvent_t start = make_event(), stop = make_event();
  cudaEvent_t joined = make_event(cudaEventDisableTiming);
  cudaEventRecord(start, main_stream);
  cudaStreamWaitEvent(side_stream, start);
  spin<<<1, 32, 0, main_stream>>>(2 * ms);
  spin<<<1, 32, 0, side_stream>>>(20 * ms);
  cudaEventRecord(joined, side_stream);
  cudaStreamWaitEvent(main_stream, joined);
  cudaEventRecord(stop, main_stream);
  cudaEventSynchronize(stop);
  float elapsed = 0;
  cudaEventElapsedTime(&elapsed, start, stop);
  std::printf("both branches: %.3f ms\n", elapsed);
}

// cudaFree waits for the device.
void free_is_the_wait() {
  warm_up();
  void* scratch;
  cudaMalloc(&scratch, 1 << 20);
  timespec begin, end;
  timespec_get(&begin, TIME_UTC);
  spin<<<1, 32>>>(40 * ms);
  cudaFree(scratch);
  timespec_get(&end, TIME_UTC);
  std::printf("run and clean up: %.4f s\n",
              (end.tv_sec - begin.tv_sec) + (end.tv_nsec - begin.tv_nsec) * 1e-9);
}

// The launch timer says what it is, and a sound timer covers the same kernel.
void launch_and_completion() {
  warm_up();
  const double begin = monotonic_seconds();
  spin<<<1, 32>>>(15 * ms);
  const double launched = monotonic_seconds();
  cudaDeviceSynchronize();
  const double finished = monotonic_seconds();
  std::printf("launch overhead %.2f us, until completion %.3f ms\n", (launched - begin) * 1e6,
              (finished - begin) * 1e3);
}

// The host timer measures host work that overlaps the kernel on purpose; events time the kernel.
void host_work_beside_kernel() {
  warm_up();
  cudaEvent_t start = make_event(), stop = make_event();
  cudaEventRecord(start);
  spin<<<1, 32>>>(50 * ms);
  cudaEventRecord(stop);
  const double begin = omp_get_wtime();
  host_work(3000000);
  const double host_seconds = omp_get_wtime() - begin;
  cudaEventSynchronize(stop);
  float gpu_ms = 0;
  cudaEventElapsedTime(&gpu_ms, start, stop);
  std::printf("CPU part: %.3f ms\nGPU part: %.3f ms\n", host_seconds * 1e3, gpu_ms);
}

// The first iteration pays for start-up, but only the minimum is reported.
void best_of_ten() {
  double best = 1e30;
  for (int i = 0; i < 10; ++i) {
    const double begin = monotonic_seconds();
    spin<<<1, 32>>>(4 * ms);
    cudaDeviceSynchronize();
    best = std::min(best, monotonic_seconds() - begin);
  }
  std::printf("best of 10: %.4f ms\n", best * 1e3);
}

// The start-up and whole-program timers include the context, as their labels promise.
void start_up_and_whole_program() {
  const double program_begin = omp_get_wtime();
  warm_up();
  std::printf("CUDA initialization: %.3f s\n", omp_get_wtime() - program_begin);
  const double kernel_begin = omp_get_wtime();
  spin<<<1, 32>>>(10 * ms);
  cudaDeviceSynchronize();
  std::printf("kernel: %.6f s\n", omp_get_wtime() - kernel_begin);
  std::printf("total program time: %.3f s\n", omp_get_wtime() - program_begin);
}

// Every replay of the graph is waited for before the stopwatch stops.
void graph_replays() {
  warm_up();
  cudaStream_t stream = make_stream();
  cudaGraphExec_t graph = make_graph(stream, 3, 2 * ms);
  stopwatch watch;
  for (int i = 0; i < 6; ++i) {
    watch.start();
    cudaGraphLaunch(graph, stream);
    cudaStreamSynchronize(stream);
    watch.stop();
  }
  std::cout << "mean replay: " << watch.milliseconds() / 6 << " ms\n";
}

// Each worker waits for its own stream before it is joined.
void workers_wait_for_their_streams() {
  warm_up();
  const cudaStream_t streams[] = {make_stream(), make_stream(), make_stream()};
  std::vector<std::thread> workers;
  const double begin = monotonic_seconds();
  for (cudaStream_t stream : streams) {
    workers.emplace_back([stream] {
      spin<<<1, 32, 0, stream>>>(20 * ms);
      cudaStreamSynchronize(stream);
    });
  }
  for (std::thread& worker : workers) worker.join();
  std::printf("3 jobs finished in %.6f s\n", monotonic_seconds() - begin);
}

void log_line(const char* text) {
  timeval now;
  gettimeofday(&now, nullptr);
  std::fprintf(stderr, "[%ld.%06ld] %s\n", now.tv_sec, now.tv_usec, text);
}

// The clock reads around the launch are log timestamps; the only timer is a sound event pair.
void log_timestamps() {
  warm_up();
  cudaEvent_t start = make_event(), stop = make_event();
  cudaEventRecord(start);
  log_line("launching 1 block of 32 threads, tolerance 0.001");
  spin<<<1, 32>>>(9 * ms);
  log_line("launched, timeout 250 ms");
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float elapsed = 0;
  cudaEventElapsedTime(&elapsed, start, stop);
  std::printf("solver: %.3f ms\n", elapsed);
}

// The stream is waited for before the bandwidth is worked out.
void bandwidth_of_finished_copy() {
  warm_up();
  const size_t bytes = 64 << 20;
  void *host, *device;
  cudaMallocHost(&host, bytes);
  cudaMalloc(&device, bytes);
  cudaStream_t stream = make_stream();
  cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice);
  const double begin = monotonic_seconds();
  for (int i = 0; i < 8; ++i) cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, stream);
  cudaStreamSynchronize(stream);
  const double seconds = monotonic_seconds() - begin;
  std::printf("Host to device: %.1f GB/s\n", 8.0 * bytes / seconds / 1e9);
}

// The start event queues behind the earlier kernel, so that kernel is not in the reading.
void events_behind_earlier_work() {
  warm_up();
  cudaEvent_t start = make_event(), stop = make_event();
  spin<<<1, 32>>>(30 * ms);
  cudaEventRecord(start);
  spin<<<1, 32>>>(5 * ms);
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float elapsed = 0;
  cudaEventElapsedTime(&elapsed, start, stop);
  std::printf("kernel: %g s\n", elapsed / 1000);
}

template <typename Body>
double time_ms(Body body) {
  cudaDeviceSynchronize();
  const auto begin = std::chrono::steady_clock::now();
  body();
  cudaDeviceSynchronize();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - begin)
      .count();
}

// The helper waits before and after each body; the table comes at the end, its unit in the header.
void table_from_helper() {
  warm_up();
  double times[3];
  for (int i = 0; i < 3; ++i) times[i] = time_ms([i] { spin<<<1, 32>>>((3 * ms) << i); });
  std::printf("%8s %12s\n", "size", "time [ms]");
  for (int i = 0; i < 3; ++i) std::printf("%8d %12.4f\n", 1024 << i, times[i]);
}

struct slow_increment {
  __device__ void operator()(int& value) const {
    const std::uint64_t start = global_time_ns();
    while (global_time_ns() - start < 8 * ms) {
    }
    ++value;
  }
};

// A Thrust algorithm under the default policy waits for its own kernel.
void thrust_waits_by_itself() {
  thrust::device_vector<int> values(32);
  thrust::for_each(thrust::device, values.begin(), values.end(), slow_increment{});
  stopwatch watch;
  watch.start();
  thrust::for_each(thrust::device, values.begin(), values.end(), slow_increment{});
  watch.stop();
  std::cout << "for_each: " << watch.milliseconds() << " ms\n";
}

int main(int argc, char** argv) {
  return run_case(argc, argv,
                  {
                      CASE(guard_covers_sync),
                      CASE(thousand_repeats),
                      CASE(polls_until_done),
                      CASE(fork_and_join),
                      CASE(free_is_the_wait),
                      CASE(launch_and_completion),
                      CASE(host_work_beside_kernel),
                      CASE(best_of_ten),
                      CASE(start_up_and_whole_program),
                      CASE(graph_replays),
                      CASE(workers_wait_for_their_streams),
                      CASE(log_timestamps),
                      CASE(bandwidth_of_finished_copy),
                      CASE(events_behind_earlier_work),
                      CASE(table_from_helper),
                      CASE(thrust_waits_by_itself),
                  });
}
