#include "probes/prober.hpp"

#include "device/handles.hpp"
#include "device/kernels.hpp"
#include "probes/halving.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr int rounds = 3;
constexpr unsigned in_a_row = 100, waits_in_a_row = 10, few_nodes = 100, more_nodes = 400;
// The first launches after a wait are slow, so a short row of them gives too high a mean.
constexpr unsigned launches_timed = 500;
// Together they go through more memory than any L2 cache holds.
constexpr unsigned blocks = 1 << 18;
constexpr std::uint64_t gate_timeout_ns = 20'000'000;

class prober {
 public:
  prober() {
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
    std::array<nanos, launches_timed> each{};
    const nanos began = read_clock(CLOCK_MONOTONIC);
    nanos last = began;
    for (nanos& one : each) {
      launch_empty(stream());
      const nanos ended = read_clock(CLOCK_MONOTONIC);
      one = ended - std::exchange(last, ended);
    }
    add(tracing_probe::launch, launches_timed, last - began);
    add(tracing_probe::quick_launch, 1, quantile(each, 0.25));
    wait();
  }

  void time_waits() {
    on_host(tracing_probe::idle_wait, waits_in_a_row, [&] { wait(); });
    float value = 0;
    on_host(tracing_probe::small_copy, waits_in_a_row,
            [&] { check(cudaMemcpy(&value, word_.get(), sizeof value, cudaMemcpyDeviceToHost)); });
  }

  void time_kernels() {
    if (const auto time = on_gpu([&] { launch_many(in_a_row); }))
      add(tracing_probe::queued_kernel, in_a_row, *time);
    if (const auto time = values_ ? on_gpu([&] { launch_blocks(); }) : std::nullopt)
      add(tracing_probe::block, blocks, *time);
  }

  // Two sizes tell a node's time from what it takes to start a graph.
  void time_graphs() {
    const auto small = graph_of(few_nodes), large = graph_of(few_nodes + more_nodes);
    for (int round = 0; round < rounds; ++round) {
      const nanos began = read_clock(CLOCK_MONOTONIC);
      launch(large);
      add(tracing_probe::graph_launch, few_nodes + more_nodes, read_clock(CLOCK_MONOTONIC) - began);
      wait();
      const auto of_small = on_gpu([&] { launch(small); }),
                 of_large = on_gpu([&] { launch(large); });
      if (of_small && of_large)
        add(tracing_probe::graph_node, more_nodes, std::max(*of_large - *of_small, 0ns));
    }
  }

  void wait() { check(cudaStreamSynchronize(stream())); }

  probe_results results;

 private:
  cudaStream_t stream() const { return stream_.get(); }
  volatile gate_flags* flags() const { return static_cast<gate_flags*>(flags_.get()); }
  void launch_blocks() { launch_halving(stream(), static_cast<float*>(values_.get()), blocks); }

  void launch(const owned<cudaGraphExec_t>& graph) {
    check(cudaGraphLaunch(graph.get(), stream()));
  }

  owned<cudaGraphExec_t> graph_of(unsigned nodes) {
    check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
    launch_many(nodes);
    const auto graph = make<cudaGraph_t>(
        cudaGraphDestroy, [&](cudaGraph_t* made) { return cudaStreamEndCapture(stream(), made); });
    auto ready = make<cudaGraphExec_t>(cudaGraphExecDestroy, [&](cudaGraphExec_t* made) {
      return cudaGraphInstantiateWithFlags(made, graph.get(), 0);
    });
    launch(ready);
    wait();
    return ready;
  }

  // Null if there is no room.
  static owned<void*> allocated(std::size_t bytes) {
    void* memory = nullptr;
    return {cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr, cudaFree};
  }

  void add(tracing_probe which, u64 repeats, nanos time) {
    results[which].repeats = repeats;
    results[which].times.push_back(time);
  }

  template <class Work>
  void on_host(tracing_probe which, unsigned repeats, Work work) {
    const nanos began = read_clock(CLOCK_MONOTONIC);
    for (unsigned i = 0; i < repeats; ++i) work();
    add(which, repeats, read_clock(CLOCK_MONOTONIC) - began);
  }

  // Nothing if the host was too slow to queue it all.
  std::optional<nanos> on_gpu(const std::function<void()>& submit) {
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
    if (flags()->timed_out != 0) return {};
    return rounded_nanos(1e6 * milliseconds);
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
  owned<void*> values_ = allocated(sizeof(float) * blocks * halving_threads);
};

}  // namespace

probe_runner open_prober() {
  return [gpu = std::make_shared<prober>()] {
    gpu->launch_many(2 * in_a_row);
    gpu->wait();
    for (int round = 0; round < rounds; ++round) {
      gpu->time_launches();
      gpu->time_waits();
      gpu->time_kernels();
    }
    gpu->time_graphs();
    return std::exchange(gpu->results, {});
  };
}

}  // namespace kerntime
