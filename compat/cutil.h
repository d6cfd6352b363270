/* The timers and check macros of NVIDIA's withdrawn cutil, and the cudaThread calls that CUDA 13
 * removed, so that old code builds unchanged. For C and C++. docs/timers.md says what is not here.
 */
#ifndef KERNTIME_COMPAT_CUTIL_H
#define KERNTIME_COMPAT_CUTIL_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if defined(__CUDACC__) || __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#endif

typedef enum CUTBoolean { CUTFalse = 0, CUTTrue = 1 } CUTBoolean;

typedef struct kerntime_cut_timer {
  long long total_ns;
  long long started_ns;
  unsigned stops;
  char exists;
  char running;
} kerntime_cut_timer;

#define KERNTIME_CUT_TIMERS 4096

#ifdef __cplusplus
extern "C" {
#endif
/* Weak, so that every file of a program shares one table. Handle 0 is never a timer. */
__attribute__((weak)) kerntime_cut_timer kerntime_cut_timers[KERNTIME_CUT_TIMERS + 1]; /* NOLINT */
#ifdef __cplusplus
}
#endif

static inline long long kerntime_cut_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* These five are shared with helper_timer.h. None of them waits for the GPU. */
static inline void kerntime_cut_start(kerntime_cut_timer* timer) {
  timer->running = 1;
  timer->started_ns = kerntime_cut_now();
}

static inline void kerntime_cut_stop(kerntime_cut_timer* timer) {
  if (!timer->running) return;
  timer->total_ns += kerntime_cut_now() - timer->started_ns;
  timer->running = 0;
  ++timer->stops;
}

static inline void kerntime_cut_reset(kerntime_cut_timer* timer) {
  timer->total_ns = 0;
  timer->stops = 0;
  if (timer->running) timer->started_ns = kerntime_cut_now();
}

static inline float kerntime_cut_value(const kerntime_cut_timer* timer) {
  const long long open_ns = timer->running ? kerntime_cut_now() - timer->started_ns : 0;
  return (float)((double)(timer->total_ns + open_ns) / 1e6);
}

static inline float kerntime_cut_average(const kerntime_cut_timer* timer) {
  return timer->stops > 0 ? (float)((double)timer->total_ns / 1e6 / timer->stops) : 0.0F;
}

static inline int kerntime_cut_exists(unsigned handle, const char* function) {
  if (handle <= KERNTIME_CUT_TIMERS && kerntime_cut_timers[handle].exists) return 1;
  fprintf(stderr, "%s: %u is not a timer. Make one with cutCreateTimer.\n", function, handle);
  return 0;
}

static inline CUTBoolean kerntime_cut_apply(unsigned handle, void (*action)(kerntime_cut_timer*),
                                            const char* function) {
  if (!kerntime_cut_exists(handle, function)) return CUTFalse;
  action(&kerntime_cut_timers[handle]);
  return CUTTrue;
}

static inline CUTBoolean cutCreateTimer(unsigned* handle) {
  unsigned slot;
  for (slot = 1; handle && slot <= KERNTIME_CUT_TIMERS; ++slot) {
    kerntime_cut_timer* timer = &kerntime_cut_timers[slot];
    if (__atomic_exchange_n(&timer->exists, 1, __ATOMIC_ACQUIRE)) continue;
    timer->running = 0;
    kerntime_cut_reset(timer);
    *handle = slot;
    return CUTTrue;
  }
  fputs("cutCreateTimer: the handle is null, or 4,096 timers exist. Delete some.\n", stderr);
  if (handle) *handle = 0;
  return CUTFalse;
}

static inline CUTBoolean cutDeleteTimer(unsigned handle) {
  if (!kerntime_cut_exists(handle, __func__)) return CUTFalse;
  __atomic_store_n(&kerntime_cut_timers[handle].exists, 0, __ATOMIC_RELEASE);
  return CUTTrue;
}

static inline CUTBoolean cutStartTimer(unsigned handle) {
  return kerntime_cut_apply(handle, kerntime_cut_start, __func__);
}
static inline CUTBoolean cutStopTimer(unsigned handle) {
  return kerntime_cut_apply(handle, kerntime_cut_stop, __func__);
}
static inline CUTBoolean cutResetTimer(unsigned handle) {
  return kerntime_cut_apply(handle, kerntime_cut_reset, __func__);
}

/* In milliseconds. */
static inline float cutGetTimerValue(unsigned handle) {
  return kerntime_cut_exists(handle, __func__) ? kerntime_cut_value(&kerntime_cut_timers[handle])
                                               : 0.0F;
}
static inline float cutGetAverageTimerValue(unsigned handle) {
  return kerntime_cut_exists(handle, __func__) ? kerntime_cut_average(&kerntime_cut_timers[handle])
                                               : 0.0F;
}

static inline void kerntime_cut_require(int holds, const char* what, const char* file, int line) {
  if (holds) return;
  fprintf(stderr, "%s:%d: %s failed.\n", file, line, what);
  exit(EXIT_FAILURE);
}

/* Brace blocks, as they were, so that callers may leave out the semicolon. */
#define CUT_SAFE_CALL(call) \
  { kerntime_cut_require((call) == CUTTrue, #call, __FILE__, __LINE__); }
#define CUT_SAFE_MALLOC(call) \
  { kerntime_cut_require(!!(call), #call, __FILE__, __LINE__); }
#define CU_SAFE_CALL(call) \
  { kerntime_cut_require((call) == 0, #call, __FILE__, __LINE__); }
#define CU_SAFE_CALL_NO_SYNC(call) CU_SAFE_CALL(call)
#define CUFFT_SAFE_CALL(call) CU_SAFE_CALL(call)
#define CUT_EXIT(argc, argv) \
  { (void)(argc), (void)(argv), exit(EXIT_SUCCESS); }

#ifdef CUDART_VERSION

#if CUDART_VERSION >= 13000
static inline cudaError_t cudaThreadSynchronize(void) { return cudaDeviceSynchronize(); }
static inline cudaError_t cudaThreadExit(void) { return cudaDeviceReset(); }
static inline cudaError_t cudaThreadSetLimit(enum cudaLimit limit, size_t value) {
  return cudaDeviceSetLimit(limit, value);
}
static inline cudaError_t cudaThreadGetLimit(size_t* value, enum cudaLimit limit) {
  return cudaDeviceGetLimit(value, limit);
}
static inline cudaError_t cudaThreadSetCacheConfig(enum cudaFuncCache config) {
  return cudaDeviceSetCacheConfig(config);
}
static inline cudaError_t cudaThreadGetCacheConfig(enum cudaFuncCache* config) {
  return cudaDeviceGetCacheConfig(config);
}
#endif

static inline void kerntime_cut_check(cudaError_t status, const char* what, const char* file,
                                      int line) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "%s:%d: %s: CUDA error: %s.\n", file, line, what, cudaGetErrorString(status));
  exit(EXIT_FAILURE);
}

/* As in cutil, only a debug build waits here. */
static inline void kerntime_cut_check_last(const char* what, const char* file, int line) {
  kerntime_cut_check(cudaGetLastError(), what, file, line);
#ifdef _DEBUG
  kerntime_cut_check(cudaDeviceSynchronize(), what, file, line);
#endif
}

#define CUDA_SAFE_CALL(...) \
  { kerntime_cut_check((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__); }
#define CUDA_SAFE_CALL_NO_SYNC(...) CUDA_SAFE_CALL(__VA_ARGS__)
#define CUDA_SAFE_THREAD_SYNC() CUDA_SAFE_CALL(cudaDeviceSynchronize())
#define CUT_CHECK_ERROR(message) \
  { kerntime_cut_check_last(message, __FILE__, __LINE__); }
#define CUT_DEVICE_INIT(...) CUDA_SAFE_CALL(cudaSetDevice(0))

#endif
#endif
