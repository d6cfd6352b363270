#include "model/run_index.hpp"

#include "base/strings.hpp"
#include "model/unpacking.hpp"
#include "model/user_lines.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr nanos cost_without_launches = 1500ns;
constexpr u64 launches_to_sample = 100'000;

}  // namespace

class run_index::survey {
 public:
  explicit survey(run_index& run)
      : run_(run),
        lines_(run.recorded),
        unknown_since_(run.threads.size(), never),
        unpacking_(run.threads.size()),
        processes_(run.processes.size()) {
    for (const thread_record& thread : run.recorded.threads)
      processes_[thread.info.process].calls += thread.info.call_count;
    for (std::size_t p = 0; p < processes_.size(); ++p)
      run.processes[p].window_work.resize(run.recorded.processes[p].windows.size());
  }

  void add(const slice& rows) {
    for (std::size_t p = 0; p < processes_.size(); ++p)
      processes_[p].captures = processes_[p].capturing.advance(run_, rows, p);
    for (const thread_rows& thread : rows.threads) {
      sample_launches(thread, rows.span);
      take_calls(thread, rows.span);
      take_spans(thread, rows.span);
      if (run_.recorded.run.is_light) follow_windows(thread, rows.span);
    }
  }

  void finish() {
    for (std::size_t p = 0; p < processes_.size(); ++p) {
      process_index& process = run_.processes[p];
      const process_row& info = run_.recorded.processes[p].info;
      std::vector<interval>& unknown = processes_[p].unknown;
      std::ranges::copy(process.launched_on_gpu.stretches, std::back_inserter(unknown));
      for (const u32 t : run_.threads_of(p)) unknown.push_back({unknown_since_[t], info.end});
      if (info.clock_steps > 0) unknown.push_back(info.life());
      for (std::size_t w = 0; w < process.window_work.size(); ++w)
        unknown.push_back(
            {run_.recorded.processes[p].windows[w].start, process.window_work[w].backlog_ends});
      process.gpu_unknown = interval_set(std::move(unknown));

      if (info.interpreter) find_helpers(run_.threads_of(p));

      // The lower quartile leaves out first launches and those that blocked.
      std::vector<nanos>& launches = processes_[p].launches;
      process.submission_cost =
          launches.empty() ? cost_without_launches
                           : std::min(scaled(quantile(launches, 0.25), run_.costs.share_of_launch),
                                      run_.costs.largest_for_launch);
    }
  }

 private:
  struct process_state {
    u64 calls = 0;
    std::vector<nanos> launches;  // a sample of their durations
    std::vector<interval> unknown;
    capture_tracker capturing;
    interval_set captures;                    // in the current slice
    std::map<u32, std::size_t> last_windows;  // by stream
  };

  void find_helpers(const std::vector<u32>& numbers) {
    // A backward pass may call a few hooks of the user's.
    const auto has_lines = [](const thread_index& one) {
      return 2 * one.submissions_with_lines > one.submissions;
    };
    u64 most_with_lines = 0;
    for (const u32 t : numbers) {
      if (has_lines(run_.threads[t]))
        most_with_lines = std::max(most_with_lines, run_.threads[t].submissions);
    }
    for (const u32 t : numbers) {
      thread_index& one = run_.threads[t];
      one.is_helper =
          one.submissions > 0 && !has_lines(one) && 20 * most_with_lines >= one.submissions;
    }
  }

  void sample_launches(const thread_rows& thread, interval span) {
    process_state& process = processes_[run_.process_of(thread.number)];
    const u64 stride = process.calls / launches_to_sample | 1;
    const auto calls = starting_in(thread.calls, span);
    for (u64 i = (stride - run_.threads[thread.number].calls % stride) % stride; i < calls.size();
         i += stride) {
      if (run_.role(calls[i]) == call_role::launch) process.launches.push_back(calls[i].duration);
    }
  }

  void take_calls(const thread_rows& thread, interval span) {
    thread_index& seen = run_.threads[thread.number];
    const auto own = thread.calls_in(span);
    if (own.empty()) return;
    seen.calls += own.size();
    seen.first_call = std::min(seen.first_call, thread.calls[own.first].start);
    seen.last_call = thread.calls[own.last - 1].when();
    seen.ends_with_teardown = run_.role(thread.calls[own.last - 1]) == call_role::teardown;
    for (const std::size_t i : own) {
      const call_row& call = thread.calls[i];
      const call_kind& kind = run_.kind(call);
      const call_role role = run_.role(call);
      unpacking_[thread.number].add(run_, lines_.sites, thread.number, call, seen.unpacking);
      // A query does not block, and a library's watchdog may poll all the time.
      const bool blocks = is_wait(role) && !is_query(role);
      if (is_submission(role) || blocks) seen.driving += call.duration;
      seen.ever_blocks |= blocks;
      seen.submissions += is_submission(role) ? 1 : 0;
      seen.submissions_with_lines += is_submission(role) && lines_.path_of(kind.stack) != 0 ? 1 : 0;
      if (role == call_role::allocate && contains(run_.string(kind.name), "Managed"))
        seen.allocates_managed_memory = true;
      if (kind.status == 0) {
        look_for_gap(thread, i);
      } else if (seen.device_fault == 0 && is_device_fault(kind.status)) {
        seen.device_fault = kind.status;
      }
    }
  }

  // From a submission whose work has no times, nothing is known until the device has been waited
  // for.
  void look_for_gap(const thread_rows& thread, std::size_t index) {
    const call_row& call = thread.calls[index];
    const call_role role = run_.role(call);
    nanos& since = unknown_since_[thread.number];
    if (since != never && role == call_role::device_wait) {
      processes_[run_.process_of(thread.number)].unknown.push_back(
          {std::exchange(since, never), call.end()});
    }
    if (!is_submission(role)) return;
    const auto ops = thread.ops_of(index);
    // Another thread's call may have been under way as a light recording's window closed.
    if (ops.empty() && run_.recorded.run.is_light &&
        !run_.windows_of(run_.process_of(thread.number)).covers(call.when()))
      return;
    if (ops.empty() && has_lost_its_work(thread.number, call)) {
      ++run_.processes[run_.process_of(thread.number)].missing_ops;
      since = std::min(since, call.start);
    }
    for (const op_row& op : ops) {
      if (run_.kind(op).finished) continue;
      ++run_.processes[run_.process_of(thread.number)].unfinished_ops;
      since = std::min(since, call.start);
      if (!run_.first_unfinished || op.start < run_.first_unfinished->start)
        run_.first_unfinished = op;
    }
  }

  bool has_lost_its_work(u32 thread, const call_row& call) const {
    const u32 process = run_.process_of(thread);
    const process_row& info = run_.info_of(thread);
    // A copy of nothing has no GPU record either, so copies count only where some loss is known.
    const bool lossy =
        !info.gpu_flushed || info.gpu_records_dropped > 0 || stopped_spooling(info.cut);
    const bool may_be_all_loop =
        run_.role(call) == call_role::graph_launch &&
        call.start < run_.processes[process].launched_on_gpu.last_in_a_loop;
    return (lossy || is_launch(run_.role(call))) && !may_be_all_loop &&
           processes_[process].captures.touching(call.when()).empty();
  }

  // A stream's first work in a window waits for what the stream was given before. A longer delay
  // than the window's other work explains shows that there was some.
  void follow_windows(const thread_rows& thread, interval span) {
    constexpr nanos longest_start = 100us;
    const u32 p = run_.process_of(thread.number);
    const auto& windows = run_.recorded.processes[p].windows;
    for (const std::size_t i : thread.calls_in(span)) {
      const call_row& call = thread.calls[i];
      const std::size_t next = first_from(windows, call.end());
      if (next == 0) continue;
      window_on_gpu& work = run_.processes[p].window_work[next - 1];
      for (const op_row& op : thread.ops_of(i)) {
        const bool is_first =
            std::exchange(processes_[p].last_windows[run_.position_of(thread, op).stream], next) !=
            next;
        if (is_first && next > 1 && op.start > std::max(call.end(), work.last_ends) + longest_start)
          work.backlog_ends = std::max(work.backlog_ends, op.start);
        work.last_ends = std::max(work.last_ends, op.end());
      }
    }
  }

  void take_spans(const thread_rows& thread, interval when) {
    thread_index& seen = run_.threads[thread.number];
    for (const span_row& span : starting_in(thread.spans, when)) {
      seen.first_span = std::min(seen.first_span, span.start);
      seen.uses_mpi |= span.type == span_type::mpi;
      if (span.type != span_type::startup) continue;
      seen.startups.push_back(span.when());
      // A first launch can hold all of start-up, which does not make its thread the driver.
      const std::size_t next = first_from(thread.calls, span.start);
      if (next > 0 && is_submission(run_.role(thread.calls[next - 1])))
        seen.driving -= span.when().clipped(thread.calls[next - 1].when()).length();
    }
  }

  run_index& run_;
  user_lines lines_;
  std::vector<nanos> unknown_since_;  // by thread
  std::vector<unpacking_finder> unpacking_;
  std::vector<process_state> processes_;
};

run_index::run_index(const slice_cursor& source, const std::vector<visitor>& also)
    : run_facts(source.stored().recorded()),
      slices(source),
      costs(costs_from(recorded.calibration)),
      processes(recorded.processes.size()),
      threads(recorded.threads.size()) {
  std::vector<gpu_launches> launched = find_gpu_launches(*this, slices);
  for (std::size_t p = 0; p < processes.size(); ++p)
    processes[p].launched_on_gpu = std::move(launched[p]);
  survey found(*this);
  slices.each("following its calls", [&](const slice& rows) {
    std::vector<std::future<void>> others;
    others.push_back(std::async(launch_for(rows), [&] { found.add(rows); }));
    for (const visitor& visit : also)
      others.push_back(std::async(launch_for(rows), [&] { visit(*this, rows); }));
    order_.advance(rows);
    for (std::future<void>& task : others) task.get();
  });
  found.finish();
}

nanos run_index::cost_of(call_role role, u32 process) const {
  const nanos launch = processes[process].submission_cost;
  if (is_copy(role)) return scaled(launch, costs.for_copy);
  return is_submission(role) ? launch : scaled(launch, costs.for_other_call);
}

bool run_index::lacks_only_unfinished_work(std::size_t process, interval window) const {
  const process_row& info = recorded.processes[process].info;
  const process_index& seen = processes[process];
  const auto unknown = seen.gpu_unknown.touching(window);
  // A stretch that ends sooner was waited for, so its records were lost.
  return unknown.size() == 1 && unknown[0].end >= info.exit_start && seen.missing_ops == 0 &&
         seen.launched_on_gpu.stretches.empty() && info.gpu_flushed &&
         info.gpu_records_dropped == 0 && info.clock_steps == 0 && info.cut == cut_reason::none &&
         windows_of(process).covers(window) &&
         std::ranges::none_of(threads_of(process),
                              [&](u32 t) { return threads[t].device_fault != 0; });
}

}  // namespace kerntime
