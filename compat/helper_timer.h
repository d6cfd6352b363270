// The CUDA samples' stopwatch: milliseconds, on a monotonic clock, with no wait for the GPU.
#ifndef KERNTIME_COMPAT_HELPER_TIMER_H
#define KERNTIME_COMPAT_HELPER_TIMER_H

#include "cutil.h"

class StopWatchInterface {
 public:
  void start() { kerntime_cut_start(&timer_); }
  void stop() { kerntime_cut_stop(&timer_); }
  void reset() { kerntime_cut_reset(&timer_); }
  float getTime() const { return kerntime_cut_value(&timer_); }
  float getAverageTime() const { return kerntime_cut_average(&timer_); }

 private:
  kerntime_cut_timer timer_ = kerntime_cut_timer();
};
typedef StopWatchInterface StopWatchLinux;

static inline bool kerntime_sdk_exists(StopWatchInterface** timer, const char* function) {
  if (timer && *timer) return true;
  fprintf(stderr, "%s: the timer is null. Make one with sdkCreateTimer.\n", function);
  return false;
}

static inline bool sdkCreateTimer(StopWatchInterface** timer) {
  if (timer) *timer = new StopWatchInterface;
  return kerntime_sdk_exists(timer, __func__);
}

static inline bool sdkDeleteTimer(StopWatchInterface** timer) {
  if (!timer) return false;
  delete *timer;
  *timer = nullptr;
  return true;
}

static inline bool sdkStartTimer(StopWatchInterface** timer) {
  return kerntime_sdk_exists(timer, __func__) && ((*timer)->start(), true);
}
static inline bool sdkStopTimer(StopWatchInterface** timer) {
  return kerntime_sdk_exists(timer, __func__) && ((*timer)->stop(), true);
}
static inline bool sdkResetTimer(StopWatchInterface** timer) {
  return kerntime_sdk_exists(timer, __func__) && ((*timer)->reset(), true);
}
static inline float sdkGetTimerValue(StopWatchInterface** timer) {
  return kerntime_sdk_exists(timer, __func__) ? (*timer)->getTime() : 0.0F;
}
static inline float sdkGetAverageTimerValue(StopWatchInterface** timer) {
  return kerntime_sdk_exists(timer, __func__) ? (*timer)->getAverageTime() : 0.0F;
}

#endif
