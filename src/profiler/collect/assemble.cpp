#include "collect/assemble.hpp"

#include <fstream>
#include <thread>

#include "base/format.hpp"
#include "collect/gpu_links.hpp"
#include "collect/spooled_process.hpp"

namespace kerntime {
namespace {

using spool::mark_type;

// A helper, such as Python's resource tracker, leaves just after the program that it served.
constexpr nanos time_to_leave = 250ms;

// A process that has ended keeps its id, though not its memory, until its parent asks after it.
bool is_running(u32 pid) {
  std::size_t pages = 0;
  return std::ifstream(text("/proc/{}/statm", pid)) >> pages && pages > 0;
}

void let_helpers_leave(const spool_folder& spool) {
  const nanos deadline = spool.now() + time_to_leave;
  for (const u32 pid : pids_without_an_end(spool.records(), spool.control())) {
    while (is_running(pid) && spool.now() < deadline) std::this_thread::sleep_for(2ms);
  }
}

// An interpreter reads clocks for itself, so its timers show only in what it prints.
bool may_have_timed_after(const spooled_process& spooled, nanos moment) {
  const auto is_later = [&](const auto& row) { return row.start > moment; };
  const auto goes_on = [&](const thread_record& thread) {
    return (!thread.calls.empty() && is_later(thread.calls.back())) ||
           (!spooled.process.info.interpreter && std::ranges::count_if(thread.reads, is_later) > 1);
  };
  return spooled.printed_later ||
         std::ranges::any_of(spooled.threads, [&](auto& one) { return goes_on(one.second); });
}

void settle_life(spooled_process& spooled, const spooled_process* next_image,
                 const finished_run& run) {
  process_row& info = spooled.process.info;
  info.end = std::max({info.start, info.end, spooled.last_record, info.cut_at});
  // When a CUDA process dies or execs, the driver's teardown follows at a moment that nothing saw.
  if (info.cuda == cuda_state::traced && info.ended != ending::exited) spooled.last_seen = info.end;
  if (next_image != nullptr && info.ended != ending::exited) {
    info.ended = ending::replaced_by_exec;
    info.end = next_image->process.info.start;
  } else if (info.pid == run.pid) {
    info.end = run.wall;
    if (run.unfinished && info.ended != ending::exited) info.ended = ending::still_running;
    if (info.ended == ending::vanished && run.signal == 0 && !run.last_task_name.empty() &&
        run.last_task_name != spooled.task_name)
      info.ended = ending::replaced_by_exec;
  } else if (const auto seen = run.process_ends.find(info.pid); seen != run.process_ends.end()) {
    info.end = std::max(info.end, seen->second);
  } else if ((info.ended != ending::exited && is_running(info.pid)) ||
             may_have_timed_after(spooled, run.wall)) {
    info.ended = ending::still_running;
    info.end = run.wall;
  }
  info.end = std::min(info.end, run.wall);
  info.start = std::min(info.start, info.end);
  info.exit_start =
      info.exit_start > 0ns ? std::clamp(info.exit_start, info.start, info.end) : info.end;
  info.cut_at = std::min(info.cut_at, info.end);
  if (info.cuda == cuda_state::unused && spooled.driver_requested)
    info.cuda = cuda_state::no_driver;
}

std::vector<window_row> windows_of(const spooled_process& spooled, const spool::control& control) {
  const process_row& info = spooled.process.info;
  interval allowed = control.window.clipped(info.life());
  if (info.cut != cut_reason::none) allowed.end = std::min(allowed.end, info.cut_at);
  allowed.end = std::min(allowed.end, spooled.last_seen);
  if (spooled.blind_from > 0ns) allowed.end = std::min(allowed.end, spooled.blind_from);

  std::vector<window_row> windows;
  const auto add = [&](interval wanted) {
    const interval kept = wanted.clipped(allowed);
    if (!kept.empty()) windows.push_back({{kept.start, kept.length()}});
  };
  nanos opened = control.range == spool::profiler_range::wait ? never : 0ns;
  for (const auto& [tid, mark] : spooled.marks) {
    // A first call to cudaProfilerStart means that what came before is not of interest.
    if (mark.type == mark_type::profiler_start && (opened == never || opened == 0ns))
      opened = mark.start;
    if (mark.type == mark_type::profiler_stop) add({std::exchange(opened, never), mark.start});
  }
  add({opened, never});
  return windows;
}

void pair_ranges(spooled_process& spooled) {
  struct open_range {
    u32 tid;
    spool::mark mark;
  };
  std::map<std::pair<u32, u64>, std::vector<open_range>> open;  // a start and end may cross threads
  const auto close = [&](const open_range& range, nanos end) {
    spooled.threads[range.tid].ranges.push_back(
        {{range.mark.start, end - range.mark.start}, range.mark.name});
  };
  for (const auto& [tid, mark] : spooled.marks) {
    const bool nested = mark.type == mark_type::range_push || mark.type == mark_type::range_pop;
    const std::pair key{nested ? tid : 0, mark.key};
    if (mark.type == mark_type::thread_end) {
      spooled.threads[tid].info.end = mark.start;
    } else if (mark.type == mark_type::range_push || mark.type == mark_type::range_start) {
      open[key].push_back({tid, mark});
    } else if (mark.type == mark_type::range_pop || mark.type == mark_type::range_end) {
      const auto found = open.find(key);
      if (found == open.end()) continue;
      close(found->second.back(), mark.start);
      found->second.pop_back();
      if (found->second.empty()) open.erase(found);
    }
  }
  const auto& windows = spooled.process.windows;
  for (const auto& [key, ranges] : open) {
    for (const open_range& range : ranges)
      close(range, windows.empty() ? 0ns : windows.back().end());
  }
}

class row_trimmer {
 public:
  row_trimmer(const std::vector<window_row>& windows, nanos end) : windows_(windows), end_(end) {}

  // Keeps the rows that touch a window, in order and within the process's life.
  template <class Row>
  void keep_recorded(std::vector<Row>& rows) const {
    std::erase_if(rows, [&](const Row& row) {
      if constexpr (std::is_base_of_v<timed, Row>) return !touches_window(row.when());
      return !touches_window({row.start, row.start});
    });
    tidy(rows);
  }

  template <class Row>
  void tidy(std::vector<Row>& rows) const {
    for (Row& row : rows) clip(row);
    if (!std::ranges::is_sorted(rows, {}, &Row::start))
      std::ranges::stable_sort(rows, {}, &Row::start);
  }

  template <class Row>
  void clip(Row& row) const {
    row.start = std::clamp(row.start, 0ns, end_);
    if constexpr (std::is_base_of_v<timed, Row>)
      row.duration = std::clamp(row.duration, 0ns, end_ - row.start);
  }

 private:
  bool touches_window(interval when) const {
    const auto first =
        std::ranges::partition_point(windows_, [&](auto& w) { return w.end() < when.start; });
    return first != windows_.end() && first->start <= when.end;
  }

  const std::vector<window_row>& windows_;
  nanos end_;
};

// A process that goes on may have spooled rows past its recorded end. Clipping would falsify them.
void forget_later_rows(spooled_process& spooled) {
  const nanos end = spooled.process.info.end;
  for (auto& [tid, thread] : spooled.threads) {
    std::erase_if(thread.ops, [&](const op_row& op) { return op.end() > end; });
    std::erase_if(thread.elapsed, [&](const elapsed_row& row) { return row.start > end; });
  }
}

void add_process(spooled_process& spooled, const spool::control& control, recording& recorded) {
  process_record& process = spooled.process;
  std::ranges::stable_sort(spooled.marks, {}, [](auto& entry) { return entry.second.start; });
  process.windows = windows_of(spooled, control);
  pair_ranges(spooled);
  if (spooled.has_unfollowed_reads && process.info.cut == cut_reason::none)
    process.info.cut = cut_reason::unfollowed;

  const row_trimmer trimmer(process.windows, process.info.end);
  for (auto& [tid, thread] : spooled.threads) {
    if (!thread.calls.empty() && thread.calls.back().duration == never) {
      call_row& open = thread.calls.back();
      const nanos exit_start =
          open.start < process.info.exit_start ? process.info.exit_start : process.info.end;
      open.duration = std::min(spooled.last_seen, exit_start) - open.start;
    }
    trimmer.keep_recorded(thread.calls);
    for (std::size_t i = 1; i < thread.calls.size(); ++i) {
      call_row& earlier = thread.calls[i - 1];
      earlier.duration = std::min(earlier.duration, thread.calls[i].start - earlier.start);
    }
  }
  link_gpu_work(spooled, recorded);
  if (process.info.ended == ending::still_running) forget_later_rows(spooled);
  trimmer.keep_recorded(spooled.threads[0].ops);
  trimmer.keep_recorded(process.migrations);
  trimmer.tidy(process.lines);

  for (auto& [tid, thread] : spooled.threads) {
    for (op_row& op : thread.ops) trimmer.clip(op);
    trimmer.keep_recorded(thread.spans);
    trimmer.keep_recorded(thread.ranges);
    trimmer.tidy(thread.elapsed);
    // Where CUDA could not be traced, the program's timers are still listed, though not judged.
    spooled.blind_from > 0ns ? trimmer.tidy(thread.reads) : trimmer.keep_recorded(thread.reads);
    if (tid != process.info.pid && thread.calls.empty() && thread.ops.empty() &&
        thread.reads.empty() && thread.ranges.empty() &&
        std::ranges::none_of(thread.spans, [](const span_row& span) {
          return span.type == span_type::startup || span.type == span_type::mpi;
        })) {
      continue;
    }
    thread.info.process = static_cast<u32>(recorded.processes.size());
    thread.info.tid = tid;
    index_ops(thread);
    recorded.threads.push_back(std::move(thread));
  }
  recorded.processes.push_back(std::move(process));
}

}  // namespace

recording assemble_recording(const spool_folder& spool, const finished_run& run,
                             const std::vector<std::string>& command) {
  if (!run.unfinished) let_helpers_leave(spool);
  recording recorded;
  shared_tables tables(recorded);
  const spool::control& control = spool.control();
  recorded.run = {run.wall,
                  run.exit_code,
                  run.signal,
                  static_cast<u64>(control.realtime_origin.count()),
                  tables.string(KERNTIME_VERSION),
                  control.byte_limit,
                  control.watch_output,
                  control.processes_lost,
                  control.recorder_loaded,
                  run.unfinished};
  for (const std::string& word : command) recorded.arguments.push_back({tables.string(word)});

  std::vector<spooled_process> processes = read_spool(spool.records(), control, run.wall, tables);
  std::ranges::sort(processes, {}, [](auto& spooled) { return spooled.process.info.start; });

  std::map<u32, spooled_process*> earliest_image;
  for (auto at = processes.rbegin(); at != processes.rend(); ++at) {
    settle_life(*at, std::exchange(earliest_image[at->process.info.pid], &*at), run);
  }
  if (spooled_process* first = earliest_image[run.pid]) first->process.info.start = 0ns;
  for (spooled_process& spooled : processes) {
    spooled.threads.try_emplace(spooled.process.info.pid);
    add_process(spooled, control, recorded);
  }
  return recorded;
}

}  // namespace kerntime
