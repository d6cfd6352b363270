#include "collect/collected_process.hpp"

#include <cstring>

#include "cuda/call_roles.hpp"

namespace kerntime {
namespace {

using file_format::table;

// Drafts are written anew in every chunk, so there must not be many until the last.
constexpr std::size_t most_open_ranges_drafted = 256;
// A thread with nothing but the recorder's own spans stays out of the recording.
constexpr std::size_t most_spans_kept_back = 4096;
constexpr nanos longest_wait_for_last_records = 2s;

std::string text_of(const auto& characters) {
  return {characters.data(), strnlen(characters.data(), characters.size())};
}

// In a process that is running, the call may have ended since the thread's block was read.
bool is_in_a_call(const spool::thread_status& status, const collected_thread& thread) {
  return status.open_call > thread.last_call.start && status.open_call >= thread.last_call.end;
}

bool is_of_interest(const thread_rows& rows) {
  return !rows.calls.empty() || !rows.ops.empty() || !rows.ranges.empty() ||
         std::ranges::any_of(rows.spans, [](const span_row& span) {
           return span.type == span_type::startup || span.type == span_type::mpi;
         });
}

}  // namespace

collected_process::collected_process(collection& shared, u32 number,
                                     const spool::process_header& header)
    : shared_(shared),
      number_(number),
      program_(shared.out.string(text_of(header.program))),
      entries_(shared, program_, header.info.interpreter),
      header_(header) {
  entries_.threads.try_emplace(header.info.pid);
}

void collected_process::take(u32& tid, std::string_view entries) {
  entries_.take(tid, entries);
  has_news_ = true;
}

void collected_process::take(const host_sample& sample) {
  journal& out = shared_.out;
  stack_id stack = 0;
  for (const sampled_frame& frame : sample.frames) {
    const string_id module = out.string(frame.module);
    if (frame.line != 0) {
      stack = out.frame(
          {stack, module, 0, out.string(frame.function), module, frame.line, language::python});
    } else {
      const bare_frame bare{module, frame.offset, frame.build};
      stack = shared_.frames.stack_of(stack, {&bare, 1},
                                      shared_.control.realtime_origin + sample.start);
    }
  }
  entries_.threads[sample.tid].settled.samples.push_back(
      within_bounds(sample_row{sample.start, sample.weight, stack}));
  has_news_ = true;
}

void collected_process::look_at(const spool::process_header& header,
                                std::vector<spool::thread_status> statuses) {
  header_ = header;
  statuses_ = std::move(statuses);
}

life_signs collected_process::signs() {
  life_signs found{header_.info,       text_of(header_.task_name), header_.driver_requested,
                   header_.blind_from, entries_.last_record,       entries_.last_timing};
  process_row& info = found.info;
  info.program = program_;
  info.cuda_detail = shared_.out.string(text_of(header_.cuda_detail));
  info.clock_steps = entries_.links.clock_steps();
  for (const spool::thread_status& status : statuses_) {
    info.reads_left_out += status.reads_left_out;
    info.lines_left_out += status.lines_left_out;
    // If the process went on to exit, the driver's start failed at some unknown time.
    if (status.open_startup > 0ns && info.ended != ending::exited) info.cuda = cuda_state::traced;
    const nanos latest =
        std::max({status.open_call, status.lines[0].last_digit_at, status.lines[1].last_digit_at});
    found.last_record = std::max(found.last_record, latest);
    found.last_timing = std::max(found.last_timing, latest);
  }
  return found;
}

void collected_process::write(const occasion& when, nanos replaced_at, bool is_first_image) {
  std::set<u32> open_calls;
  for (const spool::thread_status& status : statuses_) open_calls.insert(status.last_correlation);
  const bool is_last = !when.run.unfinished;
  has_news_ |= entries_.links.settle(when.now, open_calls, when.has_backlog, is_last);

  if (!has_news_ && !when.has_backlog && header_.info.gpu_flushed &&
      !is_running(header_.info.pid) &&
      when.now - entries_.last_record > longest_wait_for_last_records)
    entries_.links.forget_calls();

  process_life life = settle_life(signs(), replaced_at, when.run);
  if (is_first_image) life.info.start = 0ns;
  std::vector<window_row> windows = windows_of(life, entries_.profiler_marks, shared_.control);
  if (life.info.cut == cut_reason::none &&
      std::ranges::any_of(statuses_, &spool::thread_status::has_unfollowed_reads))
    life.info.cut = cut_reason::unfollowed;
  if (!std::exchange(has_news_, false) && written_ == life.info && !is_last) return;

  file_format::row_writer& out = shared_.out.settled;
  out.row(table::processes, std::exchange(written_, life.info) ? number_ + 1 : 0, life.info);
  write_windows(std::move(windows));
  out.rows(table::devices, number_, std::exchange(entries_.links.devices, {}));
  out.rows(table::streams, number_, std::exchange(entries_.streams, {}));
  out.rows(table::quiet, number_, std::exchange(entries_.quiet, {}));
  out.rows(table::launch_counts, number_, std::exchange(entries_.launch_counts, {}));
  out.rows(table::migrations, number_, std::exchange(entries_.links.migrations, {}));

  // With a backlog, what a thread is in the middle of lies beyond calls that are still to be read.
  if (!when.has_backlog) draft_open_work(life);
  entries_.ranges.draft_open(windows_.empty() ? 0ns : windows_.back().end(),
                             is_last ? SIZE_MAX : most_open_ranges_drafted);
  for (auto& [tid, thread] : entries_.threads) write_thread(tid, thread, when.threads_written);
}

void collected_process::draft_open_work(const process_life& life) {
  const process_row& info = life.info;
  for (const spool::thread_status& status : statuses_) {
    collected_thread& thread = entries_.threads[status.tid];
    if (status.open_startup > 0ns && header_.info.ended != ending::exited) {
      thread.drafts.spans.push_back(within_bounds(
          span_row{{status.open_startup, info.end - status.open_startup}, span_type::startup}));
    }
    // The return of a call that outlasted its window was never seen.
    if (header_.is_quiet || status.open_call < header_.quiet_ended) continue;
    if (!is_in_a_call(status, thread) || !thread.drafts.calls.empty()) continue;
    call_kind kind;
    kind.name = entries_.call_name(status.open_call_name);
    kind.status = status_never_returned;
    const nanos end =
        std::min(life.seen_until, status.open_call < info.exit_start ? info.exit_start : info.end);
    thread.drafts.calls.push_back(within_bounds(
        call_row{{status.open_call, end - status.open_call}, shared_.out.call(kind), 0}));
  }
  spool::op stalled{{}, header_.stalled.correlation, header_.stalled.kind};
  stalled.kind.name = entries_.name(stalled.kind.name);
  entries_.links.draft_held_work(stalled.correlation != 0 && !info.gpu_flushed ? &stalled
                                                                               : nullptr);
}

// A window replaces those that do not start before it, and an empty one only takes them back.
void collected_process::write_windows(std::vector<window_row> windows) {
  const auto [outdated, changed] = std::ranges::mismatch(windows_, windows);
  std::vector<window_row> news(changed, windows.end());
  if (outdated != windows_.end() && (news.empty() || outdated->start < news[0].start))
    news.insert(news.begin(), {{outdated->start, 0ns}});
  shared_.out.settled.rows(table::windows, number_, news);
  windows_ = std::move(windows);
}

void collected_process::write_thread(u32 tid, collected_thread& thread, u32& threads_written) {
  journal& out = shared_.out;
  const thread_row row{number_, tid, thread.end};
  if (!thread.number) {
    // Thread 0 takes over the work of calls that turn out to lie outside the profiler's range.
    const bool is_needed =
        tid == header_.info.pid || (tid == 0 && !entries_.profiler_marks.empty());
    if (!is_needed && thread.reads.empty() && !is_of_interest(thread.settled) &&
        !is_of_interest(thread.drafts)) {
      thread.settled.spans.resize(std::min(thread.settled.spans.size(), most_spans_kept_back));
      return;
    }
    thread.number = threads_written++;
    out.settled.row(table::threads, 0, row);
  } else if (thread.end != thread.end_written) {
    out.settled.row(table::threads, *thread.number + 1, row);
  }
  thread.end_written = thread.end;
  out.settled.rows(table::reads, *thread.number, std::exchange(thread.reads, {}));
  for (const auto& [rows, writer] :
       {std::pair(&thread.settled, &out.settled), std::pair(&thread.drafts, &out.drafts)}) {
    file_format::each_sliced_table(*rows, [&, to = writer](table which, auto& some) {
      to->rows(which, *thread.number, std::exchange(some, {}));
    });
  }
}

std::vector<output_line> collected_process::lines_until(nanos moment) const {
  std::vector<output_line> lines;
  for (const auto& [start, characters] : entries_.lines) {
    if (start <= moment) lines.push_back({start, characters});
  }
  for (const spool::thread_status& status : statuses_) {
    for (const spool::unfinished_line& line : status.lines) {
      if (line.last_digit_at <= 0ns || line.last_digit_at > moment) continue;
      const std::size_t size = std::min<std::size_t>(line.size, line.characters.size());
      lines.push_back({line.last_digit_at, {line.characters.data(), size}});
    }
  }
  if (!std::ranges::is_sorted(lines, {}, &output_line::start))
    std::ranges::stable_sort(lines, {}, &output_line::start);
  return lines;
}

}  // namespace kerntime
