#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "base/error.hpp"
#include "results/result_set.hpp"

struct CUstream_st;

namespace kerntime {

// Work to submit. Work that takes no stream is timed on the legacy default stream.
struct gpu_work {
  std::function<void(CUstream_st*)> submit;
  bool takes_stream = true;
};

struct event_sample {
  duration reading{};
  duration launch_cost{};
  bool gate_timed_out = false;
  duration left_running{};  // how long the device stayed busy after the stop event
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
  bool left_launches_dearer = false;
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

// One GPU. Every call leaves it idle, and throws cuda_error if the work failed.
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

  // Nothing if CUPTI cannot be used; then why_untraceable() says why. `before` runs untraced each
  // time.
  virtual std::optional<trace> trace_work(const gpu_work& work, const std::function<void()>& before,
                                          cache mode, duration gate_timeout, int runs) = 0;
  virtual std::string why_untraceable() const = 0;

  virtual gpu_work empty_kernel(bool takes_stream) = 0;
  // One thread that waits this long on the GPU's own clock.
  virtual gpu_work spin_kernel(duration length) = 0;
  // What each further empty kernel adds to a graph of them.
  virtual duration empty_kernel_length() = 0;

  // These take host or device memory.
  virtual void fill(void* memory, int byte, std::size_t bytes) = 0;
  virtual void read(void* into, const void* memory, std::size_t bytes) = 0;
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

}  // namespace kerntime
