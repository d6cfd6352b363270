// A program that traces its own kernels with CUPTI, starting before or after CUDA.
#include <cupti.h>

#include <atomic>
#include <cstdlib>
#include <kerntime/bench.hpp>

#include "../cases/cases.cuh"

std::atomic<int> seen;

void CUPTIAPI supply(uint8_t** buffer, size_t* size, size_t* most_records) {
  *buffer = static_cast<uint8_t*>(std::malloc(*size = 1 << 20));
  *most_records = 0;
}

void CUPTIAPI take(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  for (CUpti_Activity* one = nullptr; cuptiActivityGetNextRecord(buffer, used, &one) == 0;) {
    if (one->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      seen += reinterpret_cast<CUpti_ActivityKernel9*>(one)->gridX == 3 ? 1 : 0;
  }
  std::free(buffer);
}

void work() {
  for (int i = 0; i < 100; ++i) empty<<<3, 1>>>();
  cudaDeviceSynchronize();
}

void start() {
  std::printf("started %d", cuptiActivityRegisterCallbacks(supply, take));
  std::printf(" %d\n", cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
}

void finish() {
  work();
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  std::printf("saw %d kernels\n", seen.load());
}

void first() { start(), finish(); }
void later() { work(), start(), finish(); }

void subscribes() {
  work();
  CUpti_SubscriberHandle subscriber;
  const CUpti_CallbackFunc count = [](void*, CUpti_CallbackDomain, CUpti_CallbackId, const void*) {
    ++seen;
  };
  std::printf("subscribed %d\n", cuptiSubscribe(&subscriber, count, nullptr));
  cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API,
                      CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020);
  work();
  std::printf("saw %d callbacks\n", seen.load());
}

void measures() {
  start();
  kerntime::measure([] { spin<<<1, 1>>>(10 * us); });
  finish();
}

int main(int argc, char** argv) {
  const std::map<std::string, void (*)()> cases{CASE(first), CASE(later), CASE(subscribes),
                                                CASE(measures)};
  if (argc != 2) return 2;
  cases.at(argv[1])();
}
