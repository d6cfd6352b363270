#pragma once

#include <functional>
#include <set>

#include "model/category.hpp"
#include "model/slice_index.hpp"

namespace kerntime {

// Says what one thread was doing at each moment of a slice.
class host_timeline {
 public:
  struct piece {
    interval when;
    category what;
    const call_row* call;  // null between calls
  };
  using sink = std::function<void(const piece&)>;

  host_timeline(const slice_index& part, u32 thread);

  // The pieces come in order, and cover exactly that part of the window which is in the slice's
  // span.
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

  std::set<std::size_t> first_launches() const;
  std::vector<interval> around_loads() const;
  void add_cost_of_loading(std::vector<interval> loading, const interval_set& waits,
                           std::vector<interval>& recorder) const;
  void flatten_overlays();
  void describe_call(std::size_t index, emitter& out) const;
  void describe_graph_launch(std::size_t index, emitter& out) const;
  void describe_wait(std::size_t index, emitter& out) const;
  category own_category(std::size_t index) const;
  nanos tracing_cost(std::size_t index) const;
  nanos drained_at(interval window) const;
  std::span<const overlay> overlays_from(nanos moment) const;

  const slice_index& part_;
  const run_index& run_;
  const thread_rows& thread_;
  const process_row& info_;
  const process_index& process_;
  const gpu_busy& busy_;
  // Spans that take precedence over whatever call they fall in. Disjoint and in order.
  std::vector<overlay> overlays_;
  mutable std::size_t last_overlay_ = 0;  // most look-ups come in order of time
};

}  // namespace kerntime
