#include "collect/gpu_links.hpp"

namespace kerntime {
namespace {

constexpr nanos smallest_step = 200us;

// CUPTI's clock is the real-time one, which keeps a fixed offset from the run's until it is
// stepped.
class cupti_clock {
 public:
  explicit cupti_clock(std::vector<spool::clock_pair>& pairs) {
    std::ranges::sort(pairs, {}, &spool::clock_pair::start);
    std::vector<nanos> offsets;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      offsets.push_back(pairs[i].start - pairs[i].cupti);
      const bool last = i + 1 == pairs.size();
      if (last || abs(pairs[i + 1].start - pairs[i + 1].cupti - offsets[0]) > smallest_step) {
        const auto middle = offsets.begin() + std::ssize(offsets) / 2;
        std::ranges::nth_element(offsets, middle);
        eras_.push_back({last ? never : pairs[i + 1].start, *middle});
        offsets.clear();
      }
    }
    if (eras_.empty()) eras_.push_back({never, 0ns});
  }

  u32 steps() const { return static_cast<u32>(eras_.size() - 1); }

  // A step backwards makes a reading ambiguous, which the moment of its submission settles.
  nanos to_run(nanos reading, nanos not_before = 0ns) const {
    for (const era& candidate : eras_) {
      const nanos moment = reading + candidate.offset;
      if (moment < candidate.end && moment + smallest_step >= not_before)
        return std::max(moment, not_before);
    }
    return std::max(reading + eras_.back().offset, not_before);
  }

 private:
  struct era {
    nanos end;
    nanos offset;
  };
  std::vector<era> eras_;
};

// Both are in order of correlation id. Gives the thread its ops, and marks them as taken.
void take_ops(thread_record& thread, std::vector<op_row>& ops, std::vector<bool>& taken,
              const cupti_clock& clock, const recording& recorded) {
  auto next = ops.begin();
  for (u32 index = 0; index < thread.calls.size(); ++index) {
    const call_row& call = thread.calls[index];
    const u32 correlation = call.first_op;
    const bool in_place = (next == ops.end() || next->call >= correlation) &&
                          (next == ops.begin() || std::prev(next)->call < correlation);
    if (!in_place) next = std::ranges::lower_bound(ops, correlation, {}, &op_row::call);
    for (; correlation != 0 && next != ops.end() && next->call == correlation; ++next) {
      const bool finished = recorded.op_kinds[next->kind].finished;
      const nanos start = finished ? clock.to_run(next->start, call.start) : call.start;
      thread.ops.push_back({{start, next->duration}, next->kind, index});
      taken[static_cast<std::size_t>(next - ops.begin())] = true;
    }
  }
}

}  // namespace

void link_gpu_work(spooled_process& spooled, const recording& recorded) {
  const cupti_clock clock(spooled.clocks);
  spooled.process.info.clock_steps = clock.steps();

  const auto submission_order = [](const op_row& op) { return std::pair(op.call, op.start); };
  if (!std::ranges::is_sorted(spooled.ops, {}, submission_order))
    std::ranges::sort(spooled.ops, {}, submission_order);
  std::vector<bool> taken(spooled.ops.size());
  for (auto& [tid, thread] : spooled.threads) take_ops(thread, spooled.ops, taken, clock, recorded);
  for (std::size_t i = 0; i < taken.size(); ++i) {
    const op_row& op = spooled.ops[i];
    if (taken[i] || !recorded.op_kinds[op.kind].finished) continue;
    spooled.threads[0].ops.push_back({{clock.to_run(op.start), op.duration}, op.kind, no_call});
  }
  std::ranges::sort(spooled.threads[0].ops, {}, &op_row::start);
  spooled.ops = {};

  for (const spool::overhead& overhead : spooled.overheads) {
    const auto owner = spooled.threads.find(overhead.tid);
    if (owner == spooled.threads.end()) continue;
    owner->second.spans.push_back(
        {{clock.to_run(overhead.start), overhead.duration}, overhead.type});
  }
  for (migration_row& migration : spooled.process.migrations)
    migration.start = clock.to_run(migration.start);
}

}  // namespace kerntime
