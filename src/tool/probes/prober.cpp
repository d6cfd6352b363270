#include "probes/prober.hpp"

#include "device/handles.hpp"
#include "device/kernels.hpp"
#include "probes/probe_kernels.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr int rounds = 9;
constexpr unsigned in_a_row = 100, waits_in_a_row = 10;
// Together they go through more memory than any L2 cache holds.
constexpr unsigned blocks = 1 << 18;
constexpr std::uint64_t gate_timeout_ns = 20'000'000;

nanos now() { return std::chrono::steady_clock::now().time_since_epoch(); }

class prober {
 public:
  prober() {
    void* values = nullptr;
    if (cudaMalloc(&values, sizeof(float) * blocks * halving_threads) == cudaSuccess)
      values_.reset(values);
    cudaGetLastError();
    // A kernel that loaded lazily behind a closed gate would wait for that gate.
    flags()->open = 1;
    launch_gate(stream(), flags(), 0);
    launch_empty(stream());
    if (values_) launch_blocks();
    wait();
  }

  void launch_many(unsigned count) {
    for (unsigned i = 0; i < count; ++i) launch_empty(stream());
  }

  void time_launches() {
    std::array<nanos, in_a_row> each{};
    const nanos began = now();
    nanos last = began;
    for (nanos& one : each) {
      launch_empty(stream());
      const nanos ended = now();
      one = ended - std::exchange(last, ended);
    }
    add(tracing_probe::launch, in_a_row, last - began);
    add(tracing_probe::quick_launch, 1, quantile(each, 0.25));
    wait();
  }

  void time_waits() {
    on_host(tracing_probe::round_trip, waits_in_a_row, [&] {
      launch_empty(stream());
      wait();
    });
    on_host(tracing_probe::idle_wait, waits_in_a_row, [&] { wait(); });
    float value = 0;
    on_host(tracing_probe::small_copy, waits_in_a_row,
            [&] { check(cudaMemcpy(&value, word_.get(), sizeof value, cudaMemcpyDeviceToHost)); });
  }

  void time_first_launch() {
    static unsigned used = 0;
    if (used < fresh_kernels)
      on_host(tracing_probe::first_launch, 1, [&] { launch_fresh(stream(), used++); });
    wait();
  }

  void time_kernels() {
    on_gpu(tracing_probe::queued_kernel, in_a_row, [&] { launch_many(in_a_row); });
    if (values_) on_gpu(tracing_probe::block, blocks, [&] { launch_blocks(); });
  }

  void time_graph() {
    check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
    launch_many(4 * in_a_row);
    const auto graph = make<cudaGraph_t>(
        cudaGraphDestroy, [&](cudaGraph_t* made) { return cudaStreamEndCapture(stream(), made); });
    const auto ready = make<cudaGraphExec_t>(cudaGraphExecDestroy, [&](cudaGraphExec_t* made) {
      return cudaGraphInstantiateWithFlags(made, graph.get(), 0);
    });
    const auto launch = [&] { check(cudaGraphLaunch(ready.get(), stream())); };
    launch();
    wait();
    for (int round = 0; round < rounds; ++round) {
      const nanos began = now();
      launch();
      add(tracing_probe::graph_launch, 4 * in_a_row, now() - began);
      wait();
      on_gpu(tracing_probe::graph_node, 4 * in_a_row, launch);
    }
  }

  void wait() { check(cudaStreamSynchronize(stream())); }

  probe_results results;

 private:
  cudaStream_t stream() const { return stream_.get(); }
  volatile gate_flags* flags() const { return static_cast<gate_flags*>(flags_.get()); }
  void launch_blocks() { launch_halving(stream(), static_cast<float*>(values_.get()), blocks); }

  void add(tracing_probe which, u64 repeats, nanos time) {
    results[which].repeats = repeats;
    results[which].times.push_back(time);
  }

  template <class Work>
  void on_host(tracing_probe which, unsigned repeats, Work work) {
    const nanos began = now();
    for (unsigned i = 0; i < repeats; ++i) work();
    add(which, repeats, now() - began);
  }

  template <class Work>
  void on_gpu(tracing_probe which, unsigned repeats, Work submit) {
    flags()->open = 0;
    flags()->timed_out = 0;
    launch_gate(stream(), flags(), gate_timeout_ns);
    check(cudaEventRecord(start_.get(), stream()));
    submit();
    check(cudaEventRecord(stop_.get(), stream()));
    flags()->open = 1;
    wait();
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
    if (flags()->timed_out == 0) add(which, repeats, rounded_nanos(1e6 * milliseconds));
  }

  static owned<cudaEvent_t> make_event() {
    return make<cudaEvent_t>(cudaEventDestroy,
                             [](cudaEvent_t* made) { return cudaEventCreate(made); });
  }

  owned<cudaStream_t> stream_ = make<cudaStream_t>(cudaStreamDestroy, cudaStreamCreate);
  owned<cudaEvent_t> start_ = make_event(), stop_ = make_event();
  owned<void*> flags_ = make<void*>(cudaFreeHost, [](void** made) {
    return cudaHostAlloc(made, sizeof(gate_flags), cudaHostAllocMapped);
  });
  owned<void*> word_ =
      make<void*>(cudaFree, [](void** made) { return cudaMalloc(made, sizeof(float)); });
  owned<void*> values_{nullptr, cudaFree};
};

}  // namespace

probe_results run_probes() {
  prober gpu;
  gpu.launch_many(4 * in_a_row);
  gpu.wait();
  for (int round = 0; round < rounds; ++round) {
    gpu.time_launches();
    gpu.time_waits();
    gpu.time_kernels();
    gpu.time_first_launch();
  }
  gpu.time_graph();
  return std::move(gpu.results);
}

probe_samples probe_later_launches(const std::function<bool()>& goes_on) {
  prober gpu;
  while (goes_on()) {
    gpu.launch_many(in_a_row);
    gpu.wait();
  }
  for (int round = 0; round < rounds; ++round) gpu.time_launches();
  return std::move(gpu.results[tracing_probe::launch]);
}

}  // namespace kerntime
