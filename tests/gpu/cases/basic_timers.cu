// Small programs that time themselves, some wrongly and some rightly. `basic_timers NAME` runs one.
// expected.tsv says what an audit must find in each.
#include <sys/time.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <ctime>
#include <vector>

#include "cases.cuh"

__global__ void square(float* a, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] *= a[i];
}

__attribute__((noinline)) double wall_ms() {
  timeval t;
  gettimeofday(&t, nullptr);
  return t.tv_sec * 1e3 + t.tv_usec * 1e-3;
}
void print_events(cudaEvent_t a, cudaEvent_t b) {
  float t = 0;
  cudaEventElapsedTime(&t, a, b);
  printf("kernel time: %f ms\n", t);
}

void no_sync() {
  warm_up();
  double t = wall_ms();
  spin<<<1, 1>>>(20 * ms);
  printf("kernel time: %f ms\n", wall_ms() - t);
  cudaDeviceSynchronize();
}
void no_sync_tiny_kernel() {  // the kernel may end before the timer does; nothing waited for it all
                              // the same
  float* d;
  cudaMalloc(&d, 4000);
  cudaMemset(d, 0, 4000);
  cudaDeviceSynchronize();
  double t = wall_ms();
  square<<<250, 4>>>(d, 1000);
  printf("kernel time: %f ms\n", wall_ms() - t);
  cudaDeviceSynchronize();
}
void context_inside() {
  auto t = std::chrono::steady_clock::now();
  spin<<<1, 1>>>(1 * ms);
  cudaDeviceSynchronize();
  printf("kernel time: %f ms\n",
         std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - t).count());
}
void copy_charged_for_kernel() {
  int* d;
  cudaMalloc(&d, 4);
  int h;
  warm_up();
  cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
  spin<<<1, 1>>>(20 * ms);
  double t = wall_ms();
  cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
  printf("copy time: %f ms\n", wall_ms() - t);
}
void events_on_other_stream() {
  warm_up();
  auto a = make_event(), b = make_event();
  auto s = make_stream(cudaStreamNonBlocking);
  cudaEventRecord(a);
  spin<<<1, 1, 0, s>>>(20 * ms);
  cudaEventRecord(b);
  cudaDeviceSynchronize();
  print_events(a, b);
}
void event_read_early() {
  warm_up();
  auto a = make_event(), b = make_event();
  cudaEventRecord(a);
  spin<<<1, 1>>>(20 * ms);
  cudaEventRecord(b);
  print_events(a, b);
  cudaDeviceSynchronize();
}
void launch_fails() {
  warm_up();
  double t = wall_ms();
  spin<<<1, 2048>>>(20 * ms);
  cudaDeviceSynchronize();
  printf("kernel time: %f ms\n", wall_ms() - t);
}
void clock_while_blocked() {
  cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync);
  warm_up();
  clock_t t = clock();
  spin<<<1, 1>>>(200 * ms);
  cudaDeviceSynchronize();
  printf("kernel time: %f ms\n", 1e3 * (clock() - t) / CLOCKS_PER_SEC);
}
void milliseconds_called_seconds() {
  warm_up();
  auto a = make_event(), b = make_event();
  float t;
  cudaEventRecord(a);
  spin<<<1, 1>>>(20 * ms);
  cudaEventRecord(b);
  cudaEventSynchronize(b);
  cudaEventElapsedTime(&t, a, b);
  printf("kernel time: %f seconds\n", t);
}
void one_tiny_kernel() {  // waited for, but the reading is nearly all launch and wait
  warm_up();
  empty<<<1, 1>>>();
  cudaDeviceSynchronize();
  auto t = std::chrono::steady_clock::now();
  empty<<<1, 1>>>();
  cudaDeviceSynchronize();
  printf("kernel time: %.3f us\n",
         std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - t).count());
}

void right_host_timer() {
  double t = wall_ms();
  usleep(3000);
  printf("setup: %f ms\n", wall_ms() - t);
  warm_up();  // lies between two timers, inside neither
  t = wall_ms();
  spin<<<1, 1>>>(20 * ms);
  cudaDeviceSynchronize();
  printf("kernel time: %f ms\n", wall_ms() - t);
}
void right_copy_is_the_wait() {
  int* d;
  cudaMalloc(&d, 4);
  int h;
  warm_up();
  double t = wall_ms();
  spin<<<1, 1>>>(20 * ms);
  cudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);
  printf("total: %f ms\n", wall_ms() - t);
}
void right_events_cover_blocking_stream() {
  warm_up();
  auto a = make_event(), b = make_event();
  auto s = make_stream(cudaStreamDefault);
  cudaEventRecord(a);
  spin<<<1, 1, 0, s>>>(20 * ms);
  cudaEventRecord(b);
  cudaEventSynchronize(b);
  print_events(a, b);
}
void right_sync_between_kernels() {
  warm_up();
  auto a = make_event(), b = make_event();
  cudaEventRecord(a);
  for (int i = 0; i < 14; i++) {
    spin<<<1, 1>>>(2 * ms);
    cudaDeviceSynchronize();
  }
  cudaEventRecord(b);
  cudaEventSynchronize(b);
  print_events(a, b);
}
void right_mean_of_loop() {
  warm_up();
  double t = wall_ms();
  for (int i = 0; i < 50; i++) spin<<<1, 1>>>(1 * ms);
  cudaDeviceSynchronize();
  printf("mean: %f ms\n", (wall_ms() - t) / 50);
}

void right_with_transfer() {
  const std::size_t bytes = 16 << 20;
  std::vector<char> on_host(bytes, 1);
  char* on_gpu;
  cudaMalloc(&on_gpu, bytes);
  warm_up();
  double t = wall_ms();
  cudaMemcpy(on_gpu, on_host.data(), bytes, cudaMemcpyHostToDevice);
  spin<<<1, 1>>>(2 * ms);
  cudaDeviceSynchronize();
  printf("GPU time: %f ms\n", wall_ms() - t);
}
void right_but_varying() {
  warm_up();
  for (int i = 1; i <= 8; ++i) {
    double t = wall_ms();
    spin<<<1, 1>>>(i * ms);
    cudaDeviceSynchronize();
    printf("step: %f ms\n", wall_ms() - t);
  }
}

// For the ledger: 700 ms of host code (100 ms of it beside a kernel), and 200 ms waiting for a
// kernel.
void planted_ledger() {
  usleep(150000);
  warm_up();
  usleep(300000);
  spin<<<1, 1>>>(200 * ms);
  cudaDeviceSynchronize();
  spin<<<1, 1>>>(100 * ms);
  usleep(100000);
  cudaDeviceSynchronize();
  usleep(150000);
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases = {CASE(no_sync),
                                                   CASE(no_sync_tiny_kernel),
                                                   CASE(context_inside),
                                                   CASE(copy_charged_for_kernel),
                                                   CASE(events_on_other_stream),
                                                   CASE(event_read_early),
                                                   CASE(launch_fails),
                                                   CASE(clock_while_blocked),
                                                   CASE(milliseconds_called_seconds),
                                                   CASE(one_tiny_kernel),
                                                   CASE(right_host_timer),
                                                   CASE(right_copy_is_the_wait),
                                                   CASE(right_events_cover_blocking_stream),
                                                   CASE(right_sync_between_kernels),
                                                   CASE(right_mean_of_loop),
                                                   CASE(right_with_transfer),
                                                   CASE(right_but_varying),
                                                   CASE(planted_ledger)};
  return run_case(argc, argv, cases);
}
