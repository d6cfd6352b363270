#pragma once

#include <deque>

#include "measure/sampler.hpp"

namespace kerntime {

// Takes one variant from its first call to its measurement.
class variant_runner {
 public:
  variant_runner(const bench_context& context, detail::variant_parts variant);
  variant_runner(const variant_runner&) = delete;
  variant_runner& operator=(const variant_runner&) = delete;

  // Reset, upload, body and download, once.
  void first_call();
  // Warms up, and chooses the method.
  void prepare(double precision);
  std::vector<probe*> probes();
  measurement finish();

  const detail::variant_parts& variant() const { return variant_; }
  const std::optional<trace>& traced() const { return trace_; }
  bool blocks_host() const { return blocks_host_; }
  duration latency() const { return latency_.found.median; }

  measurement measured;

 private:
  void run_untimed(const detail::step& step);
  void prepare_cpu();
  void choose_gpu_method();
  void make_gpu_probes();
  std::optional<duration> gpu_reading(const gpu_work& work, bool is_body);
  probe on_host(gpu_work work, bool resets);
  void add_gpu_notes();

  const bench_context& context_;
  detail::variant_parts variant_;
  gpu_work body_;
  probe time_, empty_, latency_, upload_, download_, end_to_end_;
  std::vector<duration> launch_costs_;
  // Other threads' CPU time is booked only at the scheduler's ticks, so only totals mean anything.
  duration total_cpu_time_{};
  duration total_wall_time_{};
  std::size_t batch_ = 1;
  duration gate_timeout_{};
  bool blocks_host_ = false;
  std::size_t discarded_ = 0;
  std::optional<trace> trace_;
};

// Samples the runners' probes together, and notes what the GPU's condition did meanwhile.
void sample_together(const bench_context& context, std::vector<probe*> probes, std::size_t variants,
                     bool uses_gpu, result& into);

}  // namespace kerntime
