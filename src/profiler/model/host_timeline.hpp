#pragma once

#include <functional>

#include "model/category.hpp"
#include "model/ordering.hpp"

namespace kerntime {

// Says what one thread was doing at each moment.
class host_timeline {
 public:
  struct piece {
    interval when;
    category what;
    const call_row* call;  // null between calls
  };
  using sink = std::function<void(const piece&)>;

  host_timeline(const run_index& run, const thread_record& thread);

  // The pieces come in order, and cover the window exactly.
  void walk(interval window, const sink& take) const;
  ledger add_up(interval window) const;

  // What a call that submits work cost, without start-up, loading, blocking or tracing.
  nanos own_cost(std::size_t call) const;

  // How long a call that is not a wait by name spent waiting for earlier kernels.
  nanos hidden_wait(std::size_t call) const;

 private:
  class emitter;
  struct overlay {
    interval when;
    category what;
  };

  std::vector<interval> around_loads() const;
  void flatten_overlays();
  void describe_call(std::size_t index, emitter& out) const;
  void describe_wait(std::size_t index, emitter& out) const;
  std::optional<work_ends> awaited_by(const call_row& call) const;
  category own_category(std::size_t index) const;
  nanos tracing_cost(const call_row& call) const;
  nanos drained_at(interval window) const;
  std::span<const overlay> overlays_from(nanos moment) const;

  const run_index& run_;
  const thread_record& thread_;
  const process_index& process_;
  // Spans that take precedence over whatever call they fall in. Disjoint and in order.
  std::vector<overlay> overlays_;
};

std::vector<host_timeline> timelines_of(const run_index& run);

}  // namespace kerntime
