#include <cstdlib>
#include <cstring>

#include "base/format.hpp"
#include "device/gpu_monitor.hpp"
#include "device/kernel_tracer.hpp"
#include "device/kernels.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

using steady = std::chrono::steady_clock;

// Long enough for work that escaped to another stream to show itself by starting early.
constexpr duration traced_gate_hold = 30us;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  const bool lacks_code =
      status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion;
  throw cuda_error(text("CUDA error {} ({})", cudaGetErrorName(status), cudaGetErrorString(status)),
                   lacks_code ? "Build with a CUDA toolkit that supports this GPU, and name its "
                                "architecture with -arch"
                              : "Check the launches and calls in and before the benchmark; "
                                "compute-sanitizer can find a kernel's fault");
}

// The user's error is only peeked at, so it is still there for them to read.
void wait_and_check() {
  check(cudaDeviceSynchronize());
  check(cudaPeekAtLastError());
}

template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

template <class Handle>
owned<Handle> make(cudaError_t (*destroy)(Handle), auto create) {
  Handle handle = nullptr;
  check(create(&handle));
  return {handle, destroy};
}

int attribute(cudaDeviceAttr which, int index) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, index));
  return value;
}

// Choosing the device that is current already would replace a context of the program's own.
class chosen_device {
 public:
  explicit chosen_device(int index) : index_(index) {
    if (index_ != before_) check(cudaSetDevice(index_));
  }
  chosen_device(const chosen_device&) = delete;
  chosen_device& operator=(const chosen_device&) = delete;
  ~chosen_device() {
    if (index_ != before_) cudaSetDevice(before_);
  }

 private:
  int index_;
  int before_ = current_gpu();
};

cudaDeviceProp properties_of(int index) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, index));
  return properties;
}

class cuda_device final : public device {
 public:
  explicit cuda_device(int index) : index_(index), properties_(properties_of(index)) {
    // A kernel that loaded lazily behind a closed gate would wait for that gate.
    flags()->open = 1;
    launch_gate(stream_.get(), flags(), 0);
    launch_empty(stream_.get());
    wait_and_check();
  }

  gpu_facts facts() const override {
    gpu_facts facts{index_,
                    properties_.name,
                    properties_.multiProcessorCount,
                    static_cast<double>(properties_.l2CacheSize),
                    0,
                    0};
    facts.peak_bytes_per_second = 2e3 * attribute(cudaDevAttrMemoryClockRate, index_) *
                                  attribute(cudaDevAttrGlobalMemoryBusWidth, index_) / 8;
    cudaDriverGetVersion(&facts.driver_version);
    return facts;
  }

  gpu_condition condition() override { return monitor_.read(); }

  event_sample time_with_events(const gpu_work& work, cache mode, duration gate_timeout) override {
    cudaStream_t stream = stream_for(work);
    const bool gated = gate_timeout > duration{};
    prepare_cache(mode, stream);
    if (!gated) wait_and_check();
    event_sample sample;
    behind_gate(stream, gate_timeout, [&] {
      check(cudaEventRecord(start_.get(), stream));
      const auto began = steady::now();
      work.submit(stream);
      sample.launch_cost = steady::now() - began;
      check(cudaEventRecord(stop_.get(), stream));
    });
    check(cudaEventSynchronize(stop_.get()));
    const auto stopped = steady::now();
    wait_and_check();
    sample.left_running = steady::now() - stopped;
    sample.gate_timed_out = gated && flags()->timed_out != 0;
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
    sample.reading = duration(std::round(static_cast<double>(milliseconds) * 1e6));
    return sample;
  }

  host_sample time_on_host(const gpu_work& work, cache mode) override {
    prepare_cache(mode, stream_for(work));
    wait_and_check();
    const auto began = steady::now();
    work.submit(stream_for(work));
    const auto returned = steady::now();
    wait_and_check();
    return {returned - began, steady::now() - began};
  }

  std::optional<trace> trace_work(const gpu_work& work, const std::function<void()>& before,
                                  cache mode, duration gate_timeout, int runs) override {
    if (!why_untraceable_.empty()) return {};
    cudaStream_t stream = stream_for(work);
    const auto run_all = [&] {
      for (int run = 0; run < runs; ++run) {
        before();
        prepare_cache(mode, stream);
        // Where the work blocks, the gate only marks its start.
        behind_gate(stream, std::max(gate_timeout, duration(1)), [&] {
          work.submit(stream);
          launch_empty(stream);
          for (const auto began = steady::now(); steady::now() - began < traced_gate_hold;) {
          }
        });
        wait_and_check();
      }
    };
    const auto ops = trace_ops(run_all, why_untraceable_);
    return ops ? std::optional(summarise_runs(*ops, gate_timeout > duration{})) : std::nullopt;
  }

  std::string why_untraceable() const override { return why_untraceable_; }

  gpu_work empty_kernel(bool takes_stream) override { return {launch_empty, takes_stream}; }

  gpu_work spin_kernel(duration length) override {
    return {[length](cudaStream_t stream) {
      launch_spin(stream, static_cast<std::uint64_t>(length.count()));
    }};
  }

  // Always warm. An empty kernel touches no memory, and after a flush each node of a graph would
  // also fetch its own description, which makes it 0.3 µs longer than a lone cold kernel is.
  duration empty_kernel_length() override {
    constexpr int few = 16, many = 116;
    if (!empty_length_)
      empty_length_ = (time_graph_of_empties(many) - time_graph_of_empties(few)) / (many - few);
    return *empty_length_;
  }

  void fill(void* memory, int byte, std::size_t bytes) override {
    cudaPointerAttributes where{};
    check(cudaPointerGetAttributes(&where, memory));
    if (where.type == cudaMemoryTypeDevice) {
      check(cudaMemset(memory, byte, bytes));
    } else {
      std::memset(memory, byte, bytes);
    }
    wait_and_check();
  }

  void read(void* into, const void* memory, std::size_t bytes) override {
    check(cudaMemcpy(into, memory, bytes, cudaMemcpyDefault));
  }

 private:
  volatile gate_flags* flags() const { return static_cast<gate_flags*>(flags_.get()); }
  cudaStream_t stream_for(const gpu_work& work) const {
    return work.takes_stream ? stream_.get() : cudaStreamLegacy;
  }

  void behind_gate(cudaStream_t stream, duration timeout, const std::function<void()>& submit) {
    struct opener {  // even if the work throws
      volatile gate_flags* gate;
      ~opener() { gate->open = 1; }
    } const on_leaving{flags()};
    flags()->open = 0;
    flags()->timed_out = 0;
    if (timeout > duration{})
      launch_gate(stream, flags(), static_cast<std::uint64_t>(timeout.count()));
    submit();
  }

  void prepare_cache(cache mode, cudaStream_t stream) {
    if (mode == cache::warm) return;
    const std::size_t bytes = 2 * static_cast<std::size_t>(properties_.l2CacheSize);
    if (!zeros_) {
      zeros_ = make(cudaFree, [&](void** memory) { return cudaMalloc(memory, bytes); });
      check(cudaMemset(zeros_.get(), 0, bytes));
    }
    if (properties_.persistingL2CacheMaxSize > 0) {
      std::size_t set_aside = 0;
      check(cudaDeviceGetLimit(&set_aside, cudaLimitPersistingL2CacheSize));
      if (set_aside > 0) check(cudaCtxResetPersistingL2Cache());
    }
    launch_cache_flush(stream, zeros_.get(), bytes, properties_.multiProcessorCount);
  }

  duration time_graph_of_empties(int count) {
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal));
    for (int i = 0; i < count; ++i) launch_empty(stream_.get());
    const auto graph = make(cudaGraphDestroy,
                            [&](cudaGraph_t* g) { return cudaStreamEndCapture(stream_.get(), g); });
    const auto ready = make(cudaGraphExecDestroy, [&](cudaGraphExec_t* e) {
      return cudaGraphInstantiateWithFlags(e, graph.get(), 0);
    });
    const gpu_work replay{
        [&](cudaStream_t stream) { check(cudaGraphLaunch(ready.get(), stream)); }};
    time_on_host(replay, cache::warm);
    std::vector<nanos> readings(9);
    for (nanos& reading : readings)
      reading = rounded_nanos(time_with_events(replay, cache::warm, 5ms).reading.count());
    return quantile(readings, 0.5);
  }

  int index_;
  chosen_device chosen_{index_};
  cudaDeviceProp properties_;
  gpu_monitor monitor_{properties_.uuid.bytes};
  // A blocking stream, so that work on the default stream is ordered with it.
  owned<cudaStream_t> stream_ = make(cudaStreamDestroy, cudaStreamCreate);
  owned<cudaEvent_t> start_ = make(cudaEventDestroy, cudaEventCreate);
  owned<cudaEvent_t> stop_ = make(cudaEventDestroy, cudaEventCreate);
  owned<void*> flags_ = make(cudaFreeHost, [](void** memory) {
    return cudaHostAlloc(memory, sizeof(gate_flags), cudaHostAllocMapped);
  });
  owned<void*> zeros_{nullptr, cudaFree};
  std::optional<duration> empty_length_;
  std::string why_untraceable_;
};

}  // namespace

int gpu_count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::string why_no_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  return status == cudaErrorInsufficientDriver ? "there is no NVIDIA driver, or it is too old"
                                               : cudaGetErrorString(status);
}

int current_gpu() {
  int index = 0;
  check(cudaGetDevice(&index));
  return index;
}

std::unique_ptr<device> open_gpu(int index) {
  const auto turn = take_gpu_turn();
  return std::make_unique<cuda_device>(index);
}

bool is_profiled() {
  return std::ranges::any_of(
      std::array{"CUDA_INJECTION64_PATH", "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
                 "NV_SANITIZER_INJECTION_PORT_BASE", "NSYS_PROFILING_SESSION_ID"},
      [](const char* variable) { return std::getenv(variable) != nullptr; });
}

}  // namespace kerntime
