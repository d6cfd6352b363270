#pragma once

#include "measure/gpu_timer.hpp"

namespace kerntime {

// How a variant's checks take part in its calls. Any may be empty.
struct call_hooks {
  std::function<void()> restore;  // of inputs that are overwritten
  std::function<void()> poison;   // before each call that is not a whole one
  std::vector<gpu_bytes> watched;
  // After each sample of its time, with the fingerprint of `watched` as its stop event found it.
  std::function<void(std::optional<std::uint64_t>)> inspect;
};

// Takes one variant from its first call to its measurement.
class variant_runner {
 public:
  variant_runner(const bench_context& context, detail::variant_parts variant);
  variant_runner(const variant_runner&) = delete;
  variant_runner& operator=(const variant_runner&) = delete;

  // Does nothing once the variant has been refused, and refuses it if CUDA refuses one of its
  // calls.
  void attempt(const std::function<void()>& calls);
  // The first reason is kept.
  void refuse(refusal why, std::string words);
  bool stands() const { return measured.refused == refusal::none; }
  bool is_timed() const { return stands() && !variant_.is_reference && !context_.options.once; }

  void reset();
  void run_untimed(const detail::step& step);
  void first_call();          // of the body alone
  void first_whole_call();    // with every step
  duration run_every_step();  // gives the body's part, on the host's clock

  // Makes a CPU variant of one that may be host code, if its timer has found no GPU work.
  void settle_side();
  // Warms up, and makes its probes afresh. A GPU variant's timer must have chosen its method.
  void prepare(double precision, overhead_probes& overheads, bool briefly);
  std::vector<probe*> probes();
  const std::vector<duration>& samples() const { return time_.samples; }
  void drop();
  void set_precision(double precision);
  // These fill in `measured`.
  void finish();
  void measure_sustained();
  void add_notes();
  // After add_notes(). With counters, it runs the body again, and gives the reason if it had none.
  std::string add_limit(const result& declared);

  // Readings, with the method's overhead in them. The first is of the body alone, in whatever state
  // the caller has left; the second is taken as a sample is.
  duration time_one_call();
  duration time_usual_call();
  duration usual_reading() const { return time_.found.median; }
  // By more than noise and caches could make it.
  bool is_far_slower(duration reading, duration than) const;
  // Its output changed after its time had ended.
  void finished_late();
  // Its samples were taken by a method that it has since left.
  bool is_stale() const { return timer && timer->timed_by() != measured.timed_by; }

  const detail::variant_parts& variant() const { return variant_; }
  std::size_t batch() const { return batch_; }

  measurement measured;
  call_hooks hooks;
  std::optional<gpu_timer> timer;  // for a GPU variant

 private:
  gpu_work as_work(const detail::step& step) const;
  void before_call();
  void run_on_host(std::size_t times);
  bool needs_reset() const { return variant_.reset.run || hooks.restore; }
  gpu_timer::reading take_sample();
  void choose_batch();
  void make_host_probes();
  probe on_host(std::function<duration()> take);
  void close_probes(std::size_t at);

  const bench_context& context_;
  detail::variant_parts variant_;
  probe time_, latency_, upload_, download_, end_to_end_;
  probe* empty_ = nullptr;
  std::vector<duration> launch_costs_;
  // Other threads' CPU time is booked only at the scheduler's ticks, so only totals mean anything.
  duration total_cpu_time_{};
  duration total_wall_time_{};
  std::size_t batch_ = 1;
};

}  // namespace kerntime
