// All flushing happens on one thread of kerntime's own. The program's threads only ask, and wait a
// bounded time, so a stuck driver or an exit from a signal handler cannot hang them.

#include <pthread.h>
#include <semaphore.h>

#include <csignal>

#include "recorder/cupti/tracing.hpp"
#include "recorder/lifecycle.hpp"
#include "recorder/thread_log.hpp"

namespace kerntime::recorder {
namespace {

constexpr nanos period = 100ms;
constexpr nanos wait_for_running_work = 1s;
constexpr nanos wait_for_flusher = 3s;

struct flusher {
  sem_t wake{};
  std::atomic<bool> running{false};
  std::atomic<bool> finishing{false};
  std::atomic<bool> given_up{false};
  std::atomic<u64> requested{0};
  std::atomic<u64> served{0};
};
constinit flusher state;

void nap(nanos length) {
  const timespec time{0, length.count()};
  nanosleep(&time, nullptr);
}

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
  cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  header()->info.gpu_flushed = true;
}

void* run(void* /*unused*/) {
  this_thread.recording = true;
  pthread_setname_np(pthread_self(), "kerntime");
  log_clocks();
  for (;;) {
    timespec deadline{};
    read_system_clock(CLOCK_REALTIME, &deadline);
    const nanos at = as_nanos(deadline) + period;
    deadline = {at / 1s, (at % 1s).count()};
    sem_timedwait(&state.wake, &deadline);

    const u64 request = state.requested;
    const bool asked = request != state.served;
    if (state.finishing && !asked) continue;
    follow_window();
    log_clocks();
    if (header()->info.cuda == cuda_state::traced) {
      cupti.cuptiActivityFlushAll(0);
      if (state.finishing) final_flush();
    }
    header()->info.end = now();
    state.served = request;
  }
}

}  // namespace

void start_flusher() {
  sem_init(&state.wake, 0, 0);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);  // the program's signals must go to its own threads
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  state.running = pthread_create(&thread, nullptr, run, nullptr) == 0;
  if (state.running) pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void flush_now() {
  if (!state.running || state.given_up) return;
  const u64 request = ++state.requested;
  sem_post(&state.wake);
  const nanos deadline = now() + wait_for_flusher;
  while (state.served < request && now() < deadline) nap(50us);
  state.given_up = state.served < request;
}

void finish_gpu_tracing() {
  // Later calls, as from static destructors, flush again only if there is new work.
  if (!state.running || (state.finishing.exchange(true) && !has_work_in_flight())) return;
  const entry_guard guard;
  const nanos began = now();
  flush_now();
  if (guard && this_thread.log != nullptr)
    this_thread.log->write_span(span_type::recorder, began, now());
}

void abandon_gpu_tracing_in_child() {
  if (state.running.exchange(false)) ignore_callbacks();
}

}  // namespace kerntime::recorder
