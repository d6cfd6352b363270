#pragma once

#include <span>
#include <string>
#include <vector>

#include "recording/records.hpp"

namespace kerntime {

// Rows are in order of start, except ops, which are in the order of the calls that submitted them.
struct thread_record {
  thread_row info;
  std::vector<call_row> calls;
  std::vector<op_row> ops;
  std::vector<span_row> spans;
  std::vector<range_row> ranges;
  std::vector<read_row> reads;
  std::vector<elapsed_row> elapsed;

  // The index of the first op submitted by this call or a later one.
  std::size_t first_op(std::size_t call) const {
    return call < calls.size() ? calls[call].first_op : ops.size();
  }
  std::span<const op_row> ops_of(std::size_t call) const {
    return std::span(ops).subspan(first_op(call), first_op(call + 1) - first_op(call));
  }
  nanos submitted(const op_row& op) const {
    return op.call == no_call ? op.start : calls[op.call].start;
  }
};

struct process_record {
  process_row info;
  std::vector<window_row> windows;
  std::vector<device_row> devices;
  std::vector<stream_row> streams;
  std::vector<migration_row> migrations;
  std::vector<line_row> lines;
};

struct recording {
  run_row run;
  std::vector<std::string> strings{""};
  std::vector<argument_row> arguments;
  std::vector<frame_row> frames{{}};
  std::vector<call_kind> call_kinds;
  std::vector<op_kind> op_kinds;
  std::vector<job_row> job;  // one row, or none
  std::vector<source_row> sources;
  std::vector<process_record> processes;
  std::vector<thread_record> threads;
  nanos truncated_at = never;        // set by the reader when the file was cut short
  std::vector<std::string> skipped;  // the file's tables and columns that the reader did not know
};

// A job_row, with its strings.
struct job_place {
  u32 rank = 0;
  u32 ranks = 1;
  std::string host;
  std::string job;
};

// The index of the first row that starts at or after `moment`.
template <class Row>
std::size_t first_from(const std::vector<Row>& rows, nanos moment) {
  const auto found = std::ranges::partition_point(rows, [&](auto& r) { return r.start < moment; });
  return static_cast<std::size_t>(found - rows.begin());
}

// Fills in each call's first_op.
void index_ops(thread_record& thread);

}  // namespace kerntime
