#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "base/error.hpp"
#include "cuda/counts.hpp"
#include "results/result_set.hpp"

struct CUstream_st;

namespace kerntime {

// Bytes in the GPU's memory.
using gpu_bytes = std::span<unsigned char>;

enum class memory_kind { pageable, pinned, managed, device };

struct gpu_work {
  std::function<void(CUstream_st*)> submit;
  bool takes_stream = true;
  // The stream on which it is timed. Without one, that is the device's own stream, or the legacy
  // default stream for work that takes none.
  std::optional<CUstream_st*> stream = {};
  // Fingerprinted right behind the stop event.
  std::vector<gpu_bytes> watched = {};
  // Waits until all that was submitted has reached the GPU. It is never called behind a closed
  // gate.
  std::function<void()> settle = {};
};

struct event_sample {
  duration reading{};
  duration launch_cost{};
  bool gate_timed_out = false;
  duration left_running{};  // how long the device stayed busy after the stop event
  std::uint64_t fingerprint = 0;
};

struct host_sample {
  duration launch_cost{};
  duration latency{};
};

// Medians over a few traced runs.
struct trace {
  std::vector<traced_work> work;
  duration summed{};
  duration busy{};       // overlap counted once
  bool escaped = false;  // some of it was not ordered between the timing events
  duration in_kernels{};
  bool on_other_gpu = false;
  bool elsewhere = false;  // none of it was on the stream on which it was timed
  bool late = false;       // in every run, more was submitted after the work had returned
  std::vector<CUstream_st*> likely_streams = {};  // if it was elsewhere
};

struct trace_request {
  std::function<void()> before = [] {};  // runs before each run, and is not part of it
  cache mode = cache::warm;
  duration gate_timeout{};
  int runs = 1;
  duration linger{};  // how long to wait for late work after each run
};

struct counted_work {
  counter_state state = counter_state::off;
  std::vector<kernel_limit> kernels = {};  // the longest in all first
  std::optional<double> dram_bytes = {};   // of one run
};

// Zeros where unknown.
struct gpu_condition {
  unsigned clock_mhz = 0;
  std::string throttled_by;
  unsigned other_processes = 0;
};

// After one of these, the process's CUDA state cannot be trusted.
class cuda_error : public error {
  using error::error;
};

// CUDA refused a launch or a call, and can go on.
class refused_call : public error {
  using error::error;
};

// One GPU. Every call leaves it idle, and throws one of the two errors above if the work failed.
class device {
 public:
  virtual ~device() = default;

  virtual gpu_facts facts() const = 0;
  virtual gpu_condition condition() = 0;

  // A gate kernel holds the stream until the host has queued everything, so the events see no
  // launch cost. It gives up after `gate_timeout`, which a body that waits for the GPU makes it do.
  // With a timeout of zero there is no gate.
  virtual event_sample time_with_events(const gpu_work& work, cache mode,
                                        duration gate_timeout) = 0;
  virtual host_sample time_on_host(const gpu_work& work, cache mode) = 0;

  // Nothing if CUPTI cannot be used; then why_untraceable() says why.
  virtual std::optional<trace> trace_work(const gpu_work& work, const trace_request& how) = 0;
  // A pass of its own under the hardware counters. `before` runs before each run of the work, which
  // takes about `length`.
  virtual counted_work count_work(const gpu_work& work, const std::function<void()>& before,
                                  cache mode, duration length) = 0;
  // Attaching CUPTI takes 15 ms. The traces that `traces` takes share one attachment.
  virtual void sharing_tracer(const std::function<void()>& traces) = 0;
  virtual std::string why_untraceable() const = 0;
  // What the traces so far go on costing, if anything.
  virtual std::string note_on_tracing() const { return ""; }

  virtual gpu_work empty_kernel() = 0;
  // One thread that waits this long on the GPU's own clock.
  virtual gpu_work spin_kernel(duration length) = 0;
  // What each further empty kernel adds to a graph of them.
  virtual duration empty_kernel_length() = 0;

  // Submits the work so many times without a pause, and waits.
  virtual void run_back_to_back(const gpu_work& work, std::size_t times) = 0;

  virtual void wait() = 0;
  // Until this is called, CUDA goes on reporting a refused call.
  virtual void forget_refused_call() = 0;

  virtual memory_kind kind_of(const void* memory) = 0;
  // For any kind but pageable.
  virtual std::shared_ptr<void> allocate(memory_kind kind, std::size_t bytes) = 0;
  virtual void copy(void* into, const void* from, std::size_t bytes) = 0;
  virtual void fill(gpu_bytes memory, int byte) = 0;
  // The sum of fingerprint.hpp's terms over all of the memory.
  virtual std::uint64_t fingerprint(std::span<const gpu_bytes> memory) = 0;
};

// Threads take turns to measure, since each waits for the whole device and CUPTI serves only one.
inline std::unique_lock<std::recursive_mutex> take_gpu_turn(bool uses_gpu = true) {
  static std::recursive_mutex turn;
  return uses_gpu ? std::unique_lock(turn) : std::unique_lock<std::recursive_mutex>();
}

// Defined by cuda_device.cpp, or by no_device.cpp in a build without CUDA.
int gpu_count();
std::string why_no_gpu();
int current_gpu();
// While it lives, it is the calling thread's current device.
std::unique_ptr<device> open_gpu(int index);
bool is_profiled();
// The calling thread's GPU, or else any on which the process has a context. It starts nothing.
std::optional<int> active_gpu();
// Waits for the calling thread's context, if it has one. False if the driver has not been started.
bool finish_gpu_work();
// A CUPTI that the program has loaded is left alone, unless a caller who knows better says that it
// is idle. Given a reason, no trace is taken at all. It needs the GPU's turn.
void vouch_for_cupti(std::string why_busy);
// Whether CUPTI must stay attached for a graph's sake, by what the caller or the library has seen.
bool keep_cupti_if(bool must_stay);

}  // namespace kerntime
