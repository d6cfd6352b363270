#include <pthread.h>

#include <cstdlib>
#include <cstring>

#include "inject/gpu/tracing.hpp"
#include "inject/gpu_tracing.hpp"
#include "inject/lifecycle.hpp"
#include "inject/loader_hooks.hpp"
#include "inject/python_frames.hpp"
#include "inject/thread_log.hpp"

namespace kerntime::recorder {

constinit cupti_library cupti;
constinit graph_watch graphs;

namespace {

// The runtime loads the driver and starts it in one go. An older request was some library's own.
constexpr nanos longest_driver_load = 20ms;

bool launches_block() {
  const char* setting = std::getenv("CUDA_LAUNCH_BLOCKING");
  return setting != nullptr && std::strcmp(setting, "1") == 0;
}

bool start_cupti(process_row& info) {
  if (const std::string failure = cupti.load(); !failure.empty()) {
    give_up_on_cuda(cuda_state::no_cupti, failure);
    return false;
  }
  info.driver_version = static_cast<u32>(cupti.driver_version);
  info.cupti_version = cupti.version;

  // Subscribing comes first: it is what fails if another tool has CUPTI.
  CUpti_SubscriberHandle subscriber = nullptr;
  CUptiResult result = cupti.cuptiSubscribe(&subscriber, on_callback, nullptr);
  this_process().tracing_gpu = result == CUPTI_SUCCESS;
  if (result == CUPTI_SUCCESS) result = start_activities();
  if (result != CUPTI_SUCCESS) {
    this_process().tracing_gpu = false;
    if (subscriber != nullptr) cupti.cuptiUnsubscribe(subscriber);
    const bool taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    give_up_on_cuda(taken ? cuda_state::other_profiler : cuda_state::cupti_refused,
                    cupti.describe(result));
    return false;
  }
  enable_callbacks(subscriber);
  info.cuda = cuda_state::no_device;  // until the driver says that it has started
  start_flusher(subscriber);
  return true;
}

bool start_tracing(process_row& info) {
  if (!claim_cupti()) {
    give_up_on_cuda(cuda_state::other_profiler, "the program's own, through CUPTI");
    return false;
  }
  int cancellable = 0;  // finding CUPTI passes cancellation points
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellable);
  const bool started = start_cupti(info);
  settle_claim(started);
  pthread_setcancelstate(cancellable, nullptr);
  if (!started) return false;
  info.launches_block = launches_block();
  header()->python = known_python();
  header()->own_address = reinterpret_cast<address>(header());
  return true;
}

}  // namespace

void begin_gpu_stretch(bool cuda_is_running) {
  forget_claim();
  graphs.begin();
  process_row& info = header()->info;
  if (start_tracing(info)) info.cuda = cuda_is_running ? cuda_state::traced : cuda_state::unused;
}

bool end_gpu_stretch(bool& cupti_stays) {
  const bool was_tracing = this_process().tracing_gpu;
  if (cupti_stays) graphs.must_stay = true;
  if (was_tracing) {
    const nanos listened = now() + graphs.start_listening(now());
    while (now() < listened) nap(1ms);  // a signal cuts a nap short
  }
  const bool has_stopped = stop_gpu_tracing() && wait_for_callbacks();
  if (!has_stopped || (was_tracing && is_cut())) graphs.lost_sight();
  // Until then, every launch is about a fifth dearer.
  if (was_tracing && has_stopped) graphs.detach(cupti);
  cupti_stays = graphs.must_stay;
  if (!has_stopped) return false;
  forget_claim();
  return true;
}

// The driver calls this early in its first cuInit.
KERNTIME_HOOK int InitializeInjection() {
  static constinit std::atomic<bool> called{false};
  const entry_guard guard;
  if (!attached() || called.exchange(true)) return 1;
  const nanos entered = now();
  thread_log* log = thread_log::current();
  if (log == nullptr) return 1;
  announce_cuda_process();
  process_row& info = header()->info;
  if (!start_tracing(info)) return 1;

  // Registered after the runtime's own handlers, so it runs while the driver is still whole.
  std::atexit([] {
    note_exit_start();
    finish_gpu_tracing();
  });
  const nanos requested = driver_requested_at();
  log->status().open_startup =
      requested > 0ns && entered - requested < longest_driver_load ? requested : entered;
  log->write_span(span_type::recorder, entered, now());
  return 1;
}

}  // namespace kerntime::recorder
