#include "analysis/steps/repeats.hpp"

#include <bit>

#include "model/op_facts.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_marks = 50'000;

// A float's bits grow about as its logarithm does, and are far quicker to get.
double rough_logarithm(nanos time) {
  return std::bit_cast<u32>(static_cast<float>(std::max(time, 1ns).count()));
}

}  // namespace

nanos repeats::octave::usual_time() const {
  return gaps == 0 ? 0ns
                   : rounded_nanos(std::bit_cast<float>(
                         static_cast<u32>(log_time / static_cast<double>(gaps))));
}

void repeats::add(const thread_progress& now) {
  if (count++ == 0) {
    first = last = now;
    return;
  }
  // Work that outlasts that of the first gap runs beside it, as a persistent kernel does.
  if (count == 2 && first.all_work_ends <= now.latest_work_ends) backlog_ends = first.all_work_ends;
  const u64 gap = now.calls - last.calls;
  const nanos time = std::max(now.time - last.time, now.gpu_work - last.gpu_work);
  if (count - 2 < early.size()) early[count - 2] = time;
  if (8 * gap <= 9 * last_gap && 8 * last_gap <= 9 * gap) ++even_gaps;
  const auto level = std::min(static_cast<std::size_t>(std::bit_width(gap)), octaves);
  if (level >= by_length.size()) by_length.resize(level + 1);
  octave& same = by_length[level];
  same = {same.gaps + 1, same.calls + gap, same.log_time + rough_logarithm(time)};
  last_gap = gap;
  last = now;
}

repeats::octave repeats::usual() const {
  std::size_t median = 0;
  for (u64 seen = 0; median < by_length.size(); ++median) {
    if (2 * (seen += by_length[median].gaps) >= count - 1) break;
  }
  octave sum;
  for (std::size_t level = std::max<std::size_t>(median, 1) - 1;
       level <= median + 1 && level < by_length.size(); ++level) {
    const octave& one = by_length[level];
    sum = {sum.gaps + one.gaps, sum.calls + one.calls, sum.log_time + one.log_time};
  }
  return sum;
}

void repeat_counter::add(const run_facts& run, const slice& rows) {
  threads.resize(rows.threads.size());
  while (states_.size() < threads.size()) states_.push_back({{run, lines_}, {}});
  for (const thread_rows& thread : rows.threads) {
    thread_repeats& seen = threads[thread.number];
    thread_progress& now = seen.progress;
    const auto on_call = [&](std::size_t index, const step_mark& mark, bool starts_run) {
      const call_row& call = thread.calls[index];
      const path_id path = lines_.path_of(run.kind(call).stack);
      now.time = call.start;
      count(thread.number, mark, path, 0);
      if (starts_run) count(thread.number, mark.as_first_of_run(), path, 0);
      ++now.calls;
      seen.calls_with_lines += path != 0 ? 1 : 0;
      for (const op_row& op : thread.ops_of(index)) {
        now.kernels += run.kind(op).type == op_type::kernel ? 1 : 0;
        now.gpu_work += op.duration;
        now.latest_work_ends = op.end();
        now.all_work_ends = std::max(now.all_work_ends, op.end());
        seen.work = seen.work.hull({call.start, std::max(op.end(), call.end())});
      }
    };
    const auto on_range = [&](const range_row& range, const step_mark& mark) {
      if (marks_compiling(run.string(range.name)) && seen.compiling.size() < most_marks)
        seen.compiling.push_back(range.when());
      now.time = range.start;
      count(thread.number, mark, 0, range.name);
    };
    states_[thread.number].reader.read(thread, rows.span, on_call, on_range);
  }
}

void repeat_counter::count(u32 thread, const step_mark& mark, path_id path, string_id range) {
  std::vector<repeats>& marks = threads[thread].marks;
  thread_state& state = states_[thread];
  u32& at = state.latest[mark.what == step_mark::type::call_with_work ? 0 : 1];
  if (at >= marks.size() || marks[at].mark != mark) {
    const auto found = state.known.find(mark);
    if (found == state.known.end() && marks_ == most_marks) return;
    at = found != state.known.end() ? found->second : static_cast<u32>(marks.size());
  }
  if (at == marks.size()) {
    state.known[mark] = at;
    marks.push_back({mark, path, range, 0, {}, {}, {}, 0, 0, {}, {}});
    ++marks_;
  }
  marks[at].add(threads[thread].progress);
}

}  // namespace kerntime
