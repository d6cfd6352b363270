#include "recording/consistency.hpp"

#include "recording/blocks.hpp"

namespace kerntime {
namespace {

constexpr nanos longest_probe = 10s;
constexpr nanos largest_clock_value{std::int64_t{1} << 62};
constexpr u32 deepest_stack = 1024;

}  // namespace

void consistency_check::refuse(const char* flaw) const { file_format::damaged(path_, flaw); }

template <class Row>
nanos consistency_check::times(const std::vector<Row>& rows) const {
  expect(latest_ <= longest_run, bad_time);
  nanos sum{};
  for (const Row& row : rows) {
    moment(row.start);
    if constexpr (std::is_base_of_v<timed, Row>) {
      moment(row.duration);
      moment(row.end());
      total(sum += row.duration);
    }
  }
  return sum;
}

nanos consistency_check::rows(const std::vector<call_row>& calls, nanos earliest) const {
  const nanos sum = times(calls);
  for (const call_row& call : calls) {
    index(call.kind, recorded_.call_kinds.size());
    expect(call.start >= std::exchange(earliest, call.end()), bad_order);
  }
  return sum;
}

nanos consistency_check::rows(const std::vector<op_row>& ops) const {
  for (const op_row& op : ops) index(op.kind, recorded_.op_kinds.size());
  return times(ops);
}

nanos consistency_check::rows(const std::vector<range_row>& ranges) const {
  for (const range_row& range : ranges) string(range.name);
  return times(ranges);
}

nanos consistency_check::rows(const std::vector<span_row>& spans) const { return times(spans); }

nanos consistency_check::rows(const std::vector<migration_row>& migrations) const {
  return times(migrations);
}

nanos consistency_check::rows(const std::vector<elapsed_row>& elapsed) const {
  return times(elapsed);
}

nanos consistency_check::rows(const std::vector<sample_row>& samples) const {
  nanos sum = times(samples);
  for (const sample_row& sample : samples) {
    stack(sample.stack);
    expect(sample.weight >= 0ns && sample.weight <= longest_run, bad_time);
    total(sum += sample.weight);
  }
  return sum;
}

void consistency_check::whole() const {
  expect(!recorded_.strings.empty() && !recorded_.frames.empty(), "a table is missing");
  expect(recorded_.run.wall >= 0ns && recorded_.run.wall <= longest_run, bad_time);
  shared_tables();
  for (const process_record& process : recorded_.processes) check(process);
  for (const thread_record& thread : recorded_.threads) check(thread);
}

void consistency_check::shared_tables() const {
  string(recorded_.run.written_by);
  for (const argument_row& argument : recorded_.arguments) string(argument.word);
  std::vector<u32> depth(recorded_.frames.size());
  for (std::size_t i = 0; i < recorded_.frames.size(); ++i) {
    const frame_row& frame = recorded_.frames[i];
    for (const string_id id : {frame.module, frame.function, frame.file}) string(id);
    index(frame.caller, std::max<std::size_t>(i, 1));
    depth[i] = depth[frame.caller] + 1;
    expect(depth[i] <= deepest_stack, "a call stack is too deep");
  }
  for (const call_kind& kind : recorded_.call_kinds) {
    string(kind.name);
    stack(kind.stack);
  }
  for (const op_kind& kind : recorded_.op_kinds) string(kind.name);
  for (const counter_row& counted : recorded_.counters) {
    index(counted.kind, recorded_.op_kinds.size());
    for (const nanos time : {counted.duration, counted.seen})
      expect(time >= 0ns && time <= longest_run, bad_time);
  }
  for (const calibration_row& probed : recorded_.calibration) {
    for (const nanos time : {probed.untraced, probed.traced, probed.doubt})
      expect(time >= 0ns && time <= longest_probe && probed.repeats > 0, bad_time);
  }
  for (const job_row& place : recorded_.job) {
    expect(place.rank < place.ranks && place.ranks <= most_ranks, "its rank is not valid");
    for (const string_id id : {place.host, place.job}) string(id);
  }
  for (const source_row& source : recorded_.sources) {
    for (const string_id id : {source.file, source.code}) string(id);
  }
}

void consistency_check::check(const process_record& process) const {
  const process_row& info = process.info;
  string(info.program);
  string(info.cuda_detail);
  for (const nanos time : {info.start, info.exit_start, info.end, info.cut_at})
    expect(time >= 0ns && time <= recorded_.run.wall, bad_time);
  expect(info.held_for_counters >= 0ns && info.held_for_counters <= longest_run, bad_time);
  expect(info.start <= info.exit_start && info.exit_start <= info.end, bad_order);
  times(process.windows);
  nanos earliest{};
  for (const window_row& window : process.windows)
    expect(window.start >= std::exchange(earliest, window.end()), bad_order);
  times(process.lines);
  expect(std::ranges::is_sorted(process.lines, {}, &line_row::start), bad_order);
  times(process.quiet);
  times(process.launch_counts);
  for (const launch_count_row& row : process.launch_counts) string(row.source.name);
  for (const device_row& device : process.devices) string(device.name);
  for (const line_row& line : process.lines) string(line.printed);
  for (const timestamp_row& timestamp : process.timestamps) stack(timestamp.stack);
}

void consistency_check::check(const thread_record& thread) const {
  index(thread.info.process, recorded_.processes.size());
  expect(thread.info.end >= 0ns && thread.info.end <= never, bad_time);
  times(thread.reads);
  expect(std::ranges::is_sorted(thread.reads, {}, &read_row::start), bad_order);
  for (const read_row& read : thread.reads) {
    stack(read.stack);
    expect(read.value >= 0ns && read.value < largest_clock_value, "a clock value is not valid");
  }
}

}  // namespace kerntime
