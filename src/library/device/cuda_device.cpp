#include <cstdlib>
#include <map>
#include <thread>

#include "base/format.hpp"
#include "device/gpu_monitor.hpp"
#include "device/handles.hpp"
#include "device/kernel_counters.hpp"
#include "device/kernel_tracer.hpp"
#include "device/kernels.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

using steady = std::chrono::steady_clock;

// Long enough for work that escaped to another stream to show itself by starting early.
constexpr duration traced_gate_hold = 30us;

// A fault that ends the context fails the wait. The user's error is only peeked at, so it is still
// there for them to read.
void wait_and_check() {
  check(cudaDeviceSynchronize());
  check<refused_call>(cudaPeekAtLastError());
}

void finish(const gpu_work& work) {
  if (work.settle) work.settle();
  wait_and_check();
}

// A multiprocessor's dense tensor operations in a cycle, at its narrowest type, or more.
double most_flops_per_cycle(int major) {
  if (major == 7 || major == 12) return 4096;
  if (major == 8 || major == 9) return 8192;
  return major == 10 || major == 11 ? 49152 : 0;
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
    fingerprint(std::array{gpu_bytes(static_cast<unsigned char*>(sum_.get()), 1)});
  }

  gpu_facts facts() const override {
    if (facts_) return *facts_;
    gpu_facts facts{index_,
                    properties_.name,
                    properties_.multiProcessorCount,
                    static_cast<double>(properties_.l2CacheSize),
                    0,
                    0};
    facts.peak_bytes_per_second = 2e3 * attribute(cudaDevAttrMemoryClockRate, index_) *
                                  attribute(cudaDevAttrGlobalMemoryBusWidth, index_) / 8;
    cudaDriverGetVersion(&facts.driver_version);
    facts.capability = 10 * properties_.major + properties_.minor;
    facts.cycles_per_second = 1e3 * attribute(cudaDevAttrClockRate, index_) * facts.multiprocessors;
    facts.room = {static_cast<u32>(properties_.major),
                  static_cast<u32>(properties_.maxThreadsPerMultiProcessor / properties_.warpSize),
                  static_cast<u32>(properties_.maxBlocksPerMultiProcessor),
                  static_cast<u32>(properties_.regsPerMultiprocessor),
                  static_cast<u32>(properties_.sharedMemPerMultiprocessor)};
    // Cards boost past their nominal clock. A multiprocessor moves 64 bytes a cycle each way.
    const double cycles = 1.2 * facts.cycles_per_second;
    facts.most_flops_per_second = cycles * most_flops_per_cycle(properties_.major);
    facts.most_cached_bytes_per_second = cycles * 128;
    return facts_.emplace(facts);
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
      if (work.watched.empty()) return;
      queue_fingerprint(work.watched, stream);
      check(cudaEventRecord(fingerprinted_.get(), stream));
    });
    check(cudaEventSynchronize((work.watched.empty() ? stop_ : fingerprinted_).get()));
    const auto stopped = steady::now();
    wait_and_check();
    sample.left_running = steady::now() - stopped;
    if (work.settle) finish(work);
    sample.gate_timed_out = gated && flags()->timed_out != 0;
    if (!work.watched.empty()) sample.fingerprint = read_fingerprint();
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
    finish(work);
    return {returned - began, steady::now() - began};
  }

  std::optional<trace> trace_work(const gpu_work& work, const trace_request& how) override {
    if (!why_untraceable_.empty()) return {};
    cudaStream_t stream = stream_for(work);
    std::vector<CUstream_st*> used;
    const auto run_all = [&] {
      for (int run = 0; run < how.runs; ++run) {
        how.before();
        prepare_cache(how.mode, stream);
        // Where the work blocks, the gate only marks its start.
        behind_gate(stream, std::max(how.gate_timeout, duration(1)), [&] {
          used = streams_used_by([&] { work.submit(stream); });
          launch_empty(stream);
          for (const auto began = steady::now(); steady::now() - began < traced_gate_hold;) {
          }
        });
        finish(work);
        if (how.linger > duration{}) std::this_thread::sleep_for(how.linger);
        launch_spin(stream, 0);
        wait_and_check();
      }
    };
    const auto ops = trace_ops(run_all, why_untraceable_);
    if (!ops) return {};
    trace found = summarise_runs(*ops, facts(), how.gate_timeout > duration{});
    if (!used.empty()) found.likely_streams = {used[0]};
    found.likely_streams.insert(found.likely_streams.end(),
                                {cudaStreamLegacy, cudaStreamPerThread});
    return found;
  }

  counted_work count_work(const gpu_work& work, const std::function<void()>& before, cache mode,
                          duration length) override {
    cudaStream_t stream = stream_for(work);
    return count_on(
        facts(), [&] { before(), prepare_cache(mode, stream), wait_and_check(); },
        [&] { work.submit(stream), finish(work); }, length);
  }

  void sharing_tracer(const std::function<void()>& traces) override { keep_tracing_during(traces); }
  std::string why_untraceable() const override { return why_untraceable_; }
  std::string note_on_tracing() const override { return lasting_cost_of_tracing(); }

  gpu_work empty_kernel() override { return {launch_empty}; }

  gpu_work spin_kernel(duration length) override {
    return {[length](cudaStream_t stream) {
      launch_spin(stream, static_cast<std::uint64_t>(length.count()));
    }};
  }

  // Always warm. An empty kernel touches no memory, and after a flush each node of a graph would
  // also fetch its own description, which makes it 0.3 µs longer than a lone cold kernel is.
  // It is learnt once, so that every measurement of a process takes off the same.
  duration empty_kernel_length() override {
    constexpr int few = 16, many = 216;
    static std::map<int, duration> by_gpu;  // guarded by the GPU's turn
    if (!by_gpu.contains(index_)) {
      const duration added = time_graph_of_empties(many) - time_graph_of_empties(few);
      by_gpu[index_] = added / (many - few);
    }
    return by_gpu[index_];
  }

  void run_back_to_back(const gpu_work& work, std::size_t times) override {
    for (std::size_t i = 0; i < times; ++i) work.submit(stream_for(work));
    finish(work);
  }

  void wait() override { wait_and_check(); }
  void forget_refused_call() override { cudaGetLastError(); }

  memory_kind kind_of(const void* memory) override {
    cudaPointerAttributes where{};
    check(cudaPointerGetAttributes(&where, memory));
    if (where.type == cudaMemoryTypeDevice) return memory_kind::device;
    if (where.type == cudaMemoryTypeManaged) return memory_kind::managed;
    return where.type == cudaMemoryTypeHost ? memory_kind::pinned : memory_kind::pageable;
  }

  std::shared_ptr<void> allocate(memory_kind kind, std::size_t bytes) override {
    void* memory = nullptr;
    const cudaError_t status = kind == memory_kind::device    ? cudaMalloc(&memory, bytes)
                               : kind == memory_kind::managed ? cudaMallocManaged(&memory, bytes)
                                                              : cudaMallocHost(&memory, bytes);
    if (status == cudaErrorMemoryAllocation) {
      forget_refused_call();
      throw error("there is no room for a copy of an input",
                  "Use smaller inputs, or declare fewer");
    }
    check(status);
    return {memory, kind == memory_kind::pinned ? cudaFreeHost : cudaFree};
  }

  void copy(void* into, const void* from, std::size_t bytes) override {
    check(cudaMemcpy(into, from, bytes, cudaMemcpyDefault));
    wait_and_check();
  }

  void fill(gpu_bytes memory, int byte) override {
    check(cudaMemsetAsync(memory.data(), byte, memory.size(), stream_.get()));
    wait_and_check();
  }

  std::uint64_t fingerprint(std::span<const gpu_bytes> memory) override {
    queue_fingerprint(memory, stream_.get());
    wait_and_check();
    return read_fingerprint();
  }

 private:
  volatile gate_flags* flags() const { return static_cast<gate_flags*>(flags_.get()); }
  cudaStream_t stream_for(const gpu_work& work) const {
    return work.stream.value_or(work.takes_stream ? stream_.get() : cudaStreamLegacy);
  }

  void queue_fingerprint(std::span<const gpu_bytes> memory, cudaStream_t stream) {
    check(cudaMemsetAsync(sum_.get(), 0, sizeof(std::uint64_t), stream));
    for (std::size_t i = 0; i < memory.size(); ++i)
      launch_fingerprint(stream, memory[i].data(), memory[i].size(), i, sum_.get(),
                         properties_.multiProcessorCount);
  }

  std::uint64_t read_fingerprint() {
    std::uint64_t sum = 0;
    check(cudaMemcpy(&sum, sum_.get(), sizeof sum, cudaMemcpyDeviceToHost));
    return sum;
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
      fill({static_cast<unsigned char*>(zeros_.get()), bytes}, 0);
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
  owned<cudaEvent_t> fingerprinted_ = make(cudaEventDestroy, cudaEventCreate);
  owned<void*> sum_ =
      make(cudaFree, [](void** memory) { return cudaMalloc(memory, sizeof(std::uint64_t)); });
  owned<void*> zeros_{nullptr, cudaFree};
  mutable std::optional<gpu_facts> facts_;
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
