#include "recording/trimming.hpp"

namespace kerntime {
namespace {

class row_trimmer {
 public:
  explicit row_trimmer(const process_record& process)
      : windows_(process.windows), end_(process.info.end) {}

  template <class Row>
  bool touches_window(const Row& row) const {
    const interval when = extent_of(row);
    const auto first =
        std::ranges::partition_point(windows_, [&](auto& w) { return w.end() < when.start; });
    return first != windows_.end() && first->start <= when.end;
  }

  template <class Row>
  void keep_recorded(std::vector<Row>& rows) const {
    std::erase_if(rows, [&](const Row& row) { return !touches_window(row); });
    clip(rows);
  }

  template <class Row>
  void clip(std::vector<Row>& rows) const {
    for (Row& row : rows) {
      row.start = std::min(row.start, end_);
      if constexpr (std::is_base_of_v<timed, Row>)
        row.duration = std::min(row.duration, end_ - row.start);
    }
  }

  // Gives the work that ran in a window, though the call that submitted it is dropped.
  std::vector<op_row> keep_recorded_calls(thread_rows& thread,
                                          std::span<const call_kind> kinds) const {
    std::vector<op_row> unlinked;
    std::size_t ops_kept = 0;
    u32 calls_kept = 0;
    for (std::size_t i = 0; i < thread.calls.size(); ++i) {
      const call_row& call = thread.calls[i];
      const bool keeps = touches_window(call) || reads_events_of_a_window(call, kinds[call.kind]);
      for (op_row op : thread.ops_of(i)) {
        op.call = keeps ? calls_kept : no_call;
        keeps ? void(thread.ops[ops_kept++] = op) : unlinked.push_back(op);
      }
      if (keeps) thread.calls[calls_kept++] = thread.calls[i];
    }
    if (!thread.calls.empty()) thread.ops.resize(ops_kept);
    thread.calls.resize(calls_kept);
    clip(thread.calls);
    return unlinked;
  }

 private:
  bool reads_events_of_a_window(const call_row& call, const call_kind& kind) const {
    return kind.stop_event != 0 && !windows_.empty() && windows_[0].start < call.start &&
           call.start < end_;
  }

  const std::vector<window_row>& windows_;
  nanos end_;
};

}  // namespace

void trim_to_windows(recording& recorded) {
  for (process_record& process : recorded.processes) row_trimmer(process).clip(process.lines);
  for (thread_record& thread : recorded.threads) {
    const process_record& process = recorded.processes[thread.info.process];
    // Where CUDA could not be traced, the program's timers are still listed, though not judged.
    const bool untraced = recorded.run.is_light || process.info.cut == cut_reason::own_profiler ||
                          process.info.cuda > cuda_state::no_driver;
    untraced ? row_trimmer(process).clip(thread.reads)
             : row_trimmer(process).keep_recorded(thread.reads);
  }
}

void trim_to_windows(slice& rows, const recording& recorded) {
  std::vector<std::vector<op_row>> unlinked(recorded.processes.size());
  for (thread_rows& thread : rows.threads) {
    const u32 process = recorded.threads[thread.number].info.process;
    std::ranges::copy(
        row_trimmer(recorded.processes[process]).keep_recorded_calls(thread, recorded.call_kinds),
        std::back_inserter(unlinked[process]));
  }
  for (thread_rows& thread : rows.threads) {
    const thread_row& own = recorded.threads[thread.number].info;
    const process_row& info = recorded.processes[own.process].info;
    const row_trimmer trimmer(recorded.processes[own.process]);
    if (own.tid == 0 && thread.calls.empty()) {
      std::ranges::copy_if(std::exchange(unlinked[own.process], {}), std::back_inserter(thread.ops),
                           [&](const op_row& op) { return recorded.op_kinds[op.kind].finished; });
      std::erase_if(thread.ops, [&](const op_row& op) { return !trimmer.touches_window(op); });
      std::ranges::stable_sort(thread.ops, {}, &op_row::start);
    }
    // A process that goes on may have rows past its recorded end. Clipping would falsify them.
    if (info.ended == ending::still_running) {
      std::erase_if(thread.ops, [&](const op_row& op) { return op.end() > info.end; });
      std::erase_if(thread.elapsed, [&](const elapsed_row& row) { return row.start > info.end; });
    }
    trimmer.clip(thread.ops);
    trimmer.keep_recorded(thread.spans);
    trimmer.keep_recorded(thread.ranges);
    trimmer.clip(thread.elapsed);
    trimmer.keep_recorded(thread.samples);
    thread.index_ops();
  }
  for (std::size_t p = 0; p < recorded.processes.size(); ++p)
    row_trimmer(recorded.processes[p]).keep_recorded(rows.migrations[p]);
}

}  // namespace kerntime
