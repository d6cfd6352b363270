#include "collect/gpu_links.hpp"

#include "collect/cupti_clock.hpp"

namespace kerntime {
namespace {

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
      thread.ops.push_back({{start, clock.length_of(*next)}, next->kind, index});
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
    spooled.threads[0].ops.push_back(
        {{clock.to_run(op.start), clock.length_of(op)}, op.kind, no_call});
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
