// A device and a clock that follow a script, for the benchmark library's logic.
#pragma once

#include <cstring>
#include <random>

#include "api/definitions.hpp"
#include "device/fingerprint.hpp"
#include "support/workspace.hpp"

namespace kerntime::testing {

// Bodies call the first members to say what a real one would have done.
class scripted_gpu : public device {
 public:
  static constexpr duration overhead = 2200ns, empty_length = 550ns, round_trip = 8us;
  static constexpr duration bare_events = 1280ns, change_of_stream = 2100ns;

  void kernel(duration length) {
    on_stream_ += length * std::exp(noise * normal_(random_));
    in_kernels_ += length;
    ++kernels_;
  }
  void kernel_on(CUstream_st* stream, duration length) {
    kernel(length);
    if (stream != timed_on_) other_stream_ = stream;
  }
  void small_memset(duration length) { on_stream_ += length; }
  // What it writes lands after the stop event.
  void escaped_kernel(duration length, std::function<void()> writes = {}) {
    elsewhere_ += length;
    late_writes_ = std::move(writes);
  }
  void kernel_from_another_thread() { late_ = true; }
  void host_work(duration length) { on_host_ += length; }
  void synchronize() { blocked_ = true; }
  void refuse_launch() { refused_ = true; }

  gpu_facts facts() const override { return card; }
  gpu_condition condition() override { return state; }

  event_sample time_with_events(const gpu_work& work, cache /*mode*/,
                                duration gate_timeout) override {
    std::uint64_t at_stop = 0;
    run(work, [&] { at_stop = fingerprint(work.watched); });
    const duration reading =
        on_stream_ + (kernels_ > 0 ? overhead : bare_events) + (blocked_ ? round_trip : 0ns) +
        (other_stream_ != nullptr ? change_of_stream : 0ns) + (gate_timeout > 0ns ? 0ns : on_host_);
    return {reading, 3us + on_host_, blocked_ && gate_timeout > 0ns, elsewhere_, at_stop};
  }
  host_sample time_on_host(const gpu_work& work, cache /*mode*/) override {
    const duration latency = run(work);
    return {3us + on_host_, latency};
  }
  std::optional<trace> trace_work(const gpu_work& work, const trace_request& how) override {
    if (!has_cupti) return {};
    how.before();
    const duration before = in_kernels_;
    run(work);
    trace found{{}, on_stream_ + elsewhere_, std::max(on_stream_, elsewhere_), elsewhere_ > 0ns};
    if (found.busy > 0ns) found.work = {{"kernel", 1, on_stream_}};
    found.in_kernels = in_kernels_ - before;
    found.elsewhere = other_stream_ != nullptr;
    found.late = late_ && how.linger > 0ns;
    if (sees_streams) found.likely_streams = {other_stream_};
    return found;
  }
  counted_work count_work(const gpu_work& work, const std::function<void()>& before, cache /*mode*/,
                          duration /*length*/) override {
    before();
    run(work);
    counted_at.push_back(clock);
    return counters;
  }
  void sharing_tracer(const std::function<void()>& traces) override { traces(); }
  std::string why_untraceable() const override { return "there is no CUPTI"; }
  gpu_work empty_kernel() override { return spin_kernel(0ns); }
  gpu_work spin_kernel(duration length) override {
    return {[this, length](CUstream_st*) { on_stream_ += length + empty_length, ++kernels_; }};
  }
  duration empty_kernel_length() override { return empty_length; }
  void run_back_to_back(const gpu_work& work, std::size_t times) override {
    for (std::size_t i = 0; i < times; ++i) heat += run(work);
  }

  void wait() override {
    clock += std::exchange(unwaited, 0ns);
    if (refused_) throw refused_call("CUDA error cudaErrorInvalidValue", "Check the launch");
  }
  void forget_refused_call() override { refused_ = false; }

  memory_kind kind_of(const void* /*memory*/) override { return memory_is; }
  std::shared_ptr<void> allocate(memory_kind /*kind*/, std::size_t bytes) override {
    return {std::malloc(bytes), std::free};
  }
  void copy(void* into, const void* from, std::size_t bytes) override {
    std::memcpy(into, from, bytes);
  }
  void fill(gpu_bytes memory, int byte) override { std::ranges::fill(memory, byte); }
  std::uint64_t fingerprint(std::span<const gpu_bytes> memory) override {
    std::uint64_t sum = 0;
    for (std::size_t i = 0; i < memory.size(); ++i)
      sum += fingerprint_part(memory[i].data(), memory[i].size(), i, 0, 1);
    return sum;
  }

  duration clock{};
  duration unwaited{};  // GPU work that a CPU variant has left running
  duration heat{};      // how long it has run back to back
  double noise = 0;
  bool has_cupti = true, sees_streams = true;
  memory_kind memory_is = memory_kind::device;
  gpu_facts card;
  gpu_condition state;
  counted_work counters;
  std::vector<duration> counted_at;

 private:
  duration run(
      const gpu_work& work, const std::function<void()>& at_stop = [] {}) {
    on_stream_ = elsewhere_ = on_host_ = 0ns;
    blocked_ = late_ = false;
    kernels_ = 0;
    other_stream_ = nullptr;
    timed_on_ = work.stream.value_or(nullptr);
    work.submit(timed_on_);
    at_stop();
    if (late_writes_) std::exchange(late_writes_, {})();
    const duration took =
        on_host_ + std::max(on_stream_, elsewhere_) + (blocked_ ? 2 : 1) * round_trip;
    clock += took;
    wait();
    return took;
  }

  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
  duration on_stream_{}, elsewhere_{}, on_host_{}, in_kernels_{};
  std::function<void()> late_writes_;
  CUstream_st *timed_on_ = nullptr, *other_stream_ = nullptr;
  int kernels_ = 0;
  bool blocked_ = false, late_ = false, refused_ = false;
};

class Bench : public ::testing::Test {
 protected:
  variant kernel(const std::string& name, duration length) {
    return gpu(name, [this, length] { gpu_.kernel(length); });
  }

  result compare(const std::vector<variant>& variants) {
    result found = declared_;
    compare_variants(context_, detail::parts_in(variants), found);
    return found;
  }
  measurement measure(const variant& only) { return compare({only}).measurements.at(0); }

  scripted_gpu gpu_;
  result declared_;
  bench_context context_{
      {}, &gpu_, "", [this] { return gpu_.clock; }, [this] { return 2 * gpu_.clock; }, nullptr};
};

}  // namespace kerntime::testing
