// All flushing happens on one thread of kerntime's own. The program's threads only ask, and wait a
// bounded time, so a stuck driver or an exit from a signal handler cannot hang them.

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <new>

#include "inject/gpu/tracing.hpp"
#include "inject/gpu_tracing.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {
namespace {

constexpr nanos period = 100ms;
constexpr nanos wait_for_running_work = 1s;
constexpr nanos wait_for_flusher = 3s;
constexpr nanos wait_for_release = 8s;  // CUPTI takes 2 s to stop tracing managed memory

struct flusher {
  CUpti_SubscriberHandle subscriber = nullptr;
  std::atomic<bool> running{false};
  std::atomic<bool> finishing{false};
  std::atomic<bool> releasing{false};
  std::atomic<bool> given_up{false};
  std::atomic<u32> requested{0};  // the flusher sleeps on this
  std::atomic<u32> served{0};
};
constinit flusher flushing;

bool is_running() { return flushing.running && this_process().tracing_gpu; }

// CUPTI's clock can be stepped. The narrowest of a few readings ties it to the monotonic one.
void log_clocks() {
  spool::clock_pair best{};
  nanos narrowest = never;
  for (int i = 0; i < 3; ++i) {
    u64 theirs = 0;
    const nanos before = now();
    if (cupti.cuptiGetTimestamp(&theirs) != CUPTI_SUCCESS) return;
    const nanos width = now() - before;
    if (width >= narrowest) continue;
    narrowest = width;
    best = {before + width / 2, nanos(theirs) - settings().realtime_origin};
  }
  if (thread_log* log = thread_log::current()) log->write(best);
}

// A forced flush gives up on running kernels, so they get a moment to end first.
void final_flush() {
  const nanos deadline = now() + wait_for_running_work;
  while (has_work_in_flight() && !has_device_faulted() && now() < deadline) {
    nap(500us);
    cupti.cuptiActivityFlushAll(0);
  }
  if (has_work_in_flight()) graphs.lost_sight();
  cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  header()->info.gpu_flushed = true;
  end_counters();
  end_light();
}

void release() {
  stop_activities();
  cupti.cuptiUnsubscribe(flushing.subscriber);
  cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
}

void* run(void* /*unused*/) {
  this_thread.busy = true;
  pthread_setname_np(pthread_self(), "kerntime");
  log_clocks();
  for (bool released = false; !released;) {
    const timespec patience{0, period.count()};
    syscall(SYS_futex, &flushing.requested, FUTEX_WAIT_PRIVATE, flushing.served.load(), &patience);
    const u32 request = flushing.requested;
    const bool asked = request != flushing.served;
    if (flushing.finishing && !asked) continue;
    released = flushing.releasing;
    follow_window();
    log_clocks();
    if (header()->info.cuda == cuda_state::traced) {
      cupti.cuptiActivityFlushAll(0);
      if (flushing.finishing || released) final_flush();
      if (thread_log* log = asked ? nullptr : thread_log::current()) look_into_held_buffers(*log);
    }
    if (released) release();
    header()->info.end = now();
    if (released) this_thread = {};  // so that its end touches nothing, and is not taken for a loss
    flushing.served = request;
  }
  return nullptr;
}

}  // namespace

bool start_own_thread(void* (*body)(void*), void* argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = pthread_create(&thread, nullptr, body, argument) == 0;
  if (started) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

void start_flusher(CUpti_SubscriberHandle subscriber) {
  new (&flushing) flusher{subscriber};
  flushing.running = start_own_thread(run, nullptr);
}

void flush_now() {
  if (!is_running() || flushing.given_up) return;
  const u32 request = ++flushing.requested;
  syscall(SYS_futex, &flushing.requested, FUTEX_WAKE_PRIVATE, 1);
  const nanos deadline =
      now() + (flushing.releasing || settings().counters ? wait_for_release : wait_for_flusher);
  while (flushing.served < request && now() < deadline) nap(50us);
  flushing.given_up = flushing.served < request;
}

void finish_gpu_tracing() {
  // Later calls, as from static destructors, flush again only if there is new work.
  if (!is_running() || (flushing.finishing.exchange(true) && !has_work_in_flight())) return;
  const entry_guard guard;
  const nanos began = now();
  flush_now();
  if (thread_log* log = guard ? thread_log::existing() : nullptr)
    log->write_span(span_type::recorder, began, now());
}

bool stop_gpu_tracing() {
  if (!this_process().tracing_gpu) return true;
  flushing.releasing = true;
  flushing.running ? flush_now() : release();
  this_process().tracing_gpu = false;
  return !flushing.given_up;
}

void release_cupti() {
  if (!this_process().tracing_gpu) return;
  spool::process_header& live = *header();
  // Reads and output are still recorded, so that later timers are listed, though not judged.
  live.blind_from = now();
  if (live.info.cut == cut_reason::none) {
    live.info.cut_at = live.blind_from;
    live.info.cut = cut_reason::own_profiler;
  }
  stop_gpu_tracing();
}

}  // namespace kerntime::recorder
