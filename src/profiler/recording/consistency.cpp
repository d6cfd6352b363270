#include "recording/file.hpp"

namespace kerntime {
namespace {

constexpr nanos longest_run = 24h * 400;
constexpr nanos largest_clock_value{std::int64_t{1} << 62};
constexpr u32 deepest_stack = 1024;

class checker {
 public:
  explicit checker(const recording& recorded) : recorded_(recorded) {}

  std::string run() {
    expect(!recorded_.strings.empty() && !recorded_.frames.empty(), "a table is missing");
    expect(recorded_.run.wall >= 0ns && recorded_.run.wall <= longest_run, bad_time);
    if (!flaw_.empty()) return flaw_;
    shared_tables();
    for (const process_record& process : recorded_.processes) check(process);
    for (const thread_record& thread : recorded_.threads) check(thread);
    return flaw_;
  }

 private:
  static constexpr const char* bad_time = "a time lies outside the run";
  static constexpr const char* bad_order = "records are out of order";

  void expect(bool holds, const char* otherwise) {
    if (!holds && flaw_.empty()) flaw_ = otherwise;
  }
  void index(u64 value, std::size_t size) { expect(value < size, "a record refers to nothing"); }
  void string(string_id id) { index(id, recorded_.strings.size()); }
  void stack(stack_id id) { index(id, recorded_.frames.size()); }
  void moment(nanos time) { expect(time >= 0ns && time <= recorded_.run.wall, bad_time); }

  // Also keeps every sum of durations far from overflow.
  void stretch(const timed& row) {
    moment(row.start);
    moment(row.duration);
    if (!flaw_.empty()) return;
    moment(row.end());
    total_ += row.duration;
    expect(total_ < never, bad_time);
  }

  template <class Row>
  void timeline(const std::vector<Row>& rows, bool disjoint = false) {
    nanos earliest{};
    for (const Row& row : rows) {
      expect(row.start >= earliest, bad_order);
      earliest = row.start;
      moment(row.start);
      if constexpr (std::is_base_of_v<timed, Row>) {
        stretch(row);
        if (disjoint && flaw_.empty()) earliest = row.end();
      }
    }
  }

  void shared_tables() {
    string(recorded_.run.written_by);
    for (const argument_row& argument : recorded_.arguments) string(argument.word);
    std::vector<u32> depth(recorded_.frames.size());
    for (std::size_t i = 0; i < recorded_.frames.size(); ++i) {
      const frame_row& frame = recorded_.frames[i];
      for (const string_id id : {frame.module, frame.function, frame.file}) string(id);
      index(frame.caller, std::max<std::size_t>(i, 1));
      if (flaw_.empty()) depth[i] = depth[frame.caller] + 1;
      expect(depth[i] <= deepest_stack, "a call stack is too deep");
    }
    for (const call_kind& kind : recorded_.call_kinds) {
      string(kind.name);
      stack(kind.stack);
    }
    for (const op_kind& kind : recorded_.op_kinds) string(kind.name);
    for (const job_row& place : recorded_.job) {
      expect(place.rank < place.ranks && place.ranks <= most_ranks, "its rank is not valid");
      for (const string_id id : {place.host, place.job}) string(id);
    }
    for (const source_row& source : recorded_.sources) {
      for (const string_id id : {source.file, source.code}) string(id);
    }
  }

  void check(const process_record& process) {
    const process_row& info = process.info;
    string(info.program);
    string(info.cuda_detail);
    for (const nanos time : {info.start, info.exit_start, info.end, info.cut_at}) moment(time);
    expect(info.start <= info.exit_start && info.exit_start <= info.end, bad_order);
    timeline(process.windows, true);
    timeline(process.migrations);
    timeline(process.lines);
    for (const device_row& device : process.devices) string(device.name);
    for (const line_row& line : process.lines) string(line.printed);
  }

  void check(const thread_record& thread) {
    index(thread.info.process, recorded_.processes.size());
    expect(thread.info.end >= 0ns && thread.info.end <= never, bad_time);
    timeline(thread.calls, true);
    timeline(thread.spans);
    timeline(thread.ranges);
    timeline(thread.reads);
    timeline(thread.elapsed);
    for (const call_row& call : thread.calls) index(call.kind, recorded_.call_kinds.size());
    for (const range_row& range : thread.ranges) string(range.name);
    for (const read_row& read : thread.reads) {
      stack(read.stack);
      expect(read.value >= 0ns && read.value < largest_clock_value, "a clock value is not valid");
    }
    u32 previous_call = 0;
    for (const op_row& op : thread.ops) {
      stretch(op);
      index(op.kind, recorded_.op_kinds.size());
      if (op.call != no_call || !thread.calls.empty()) index(op.call, thread.calls.size());
      expect(op.call >= previous_call, bad_order);
      previous_call = op.call;
    }
  }

  const recording& recorded_;
  std::string flaw_;
  nanos total_{};
};

}  // namespace

std::string find_inconsistency(const recording& recorded) { return checker(recorded).run(); }

}  // namespace kerntime
