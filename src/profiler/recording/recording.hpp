#pragma once

#include <span>
#include <string>
#include <vector>

#include "recording/records.hpp"

// The part of a recording that is held in memory. It grows with what is distinct in a run, and with
// clock reads and lines of output, which the recorder bounds. The rest comes in slices.
namespace kerntime {

struct thread_record {
  thread_row info;
  std::vector<read_row> reads;
};

struct process_record {
  process_row info;
  std::vector<window_row> windows;
  std::vector<device_row> devices;
  std::vector<stream_row> streams;
  std::vector<line_row> lines;
  std::vector<timestamp_row> timestamps;
  std::vector<quiet_row> quiet;
  std::vector<launch_count_row> launch_counts;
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
  std::vector<counter_row> counters;
  std::vector<calibration_row> calibration;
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

// A line that a process printed, whether or not it is in the recording.
struct output_line {
  nanos start{};
  std::string_view characters;
};

// The index of the first row that starts at or after `moment`.
std::size_t first_from(const auto& rows, nanos moment) {
  const auto found = std::ranges::partition_point(rows, [&](auto& r) { return r.start < moment; });
  return static_cast<std::size_t>(found - rows.begin());
}

// Of rows in order of start, those that start in `when`.
template <class Row>
std::span<const Row> starting_in(const std::vector<Row>& rows, interval when) {
  const std::size_t first = first_from(rows, when.start);
  return std::span(rows).subspan(first, std::max(first, first_from(rows, when.end)) - first);
}

}  // namespace kerntime
