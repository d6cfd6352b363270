#pragma once

#include <string_view>

#include "recording/recording.hpp"

// What the writer and the reader agree on. docs/recording-format.md is the specification.
namespace kerntime::file_format {

inline constexpr std::string_view magic = "KERNTIME";
inline constexpr u32 version = 3;

struct block_header {
  u32 stored_bytes;
  u32 compressed_bytes;  // the rest of the stored bytes is padding
  u32 raw_bytes;
  u32 check;

  u32 expected_check() const { return ~(stored_bytes + 3 * compressed_bytes + 5 * raw_bytes); }
};

inline constexpr u32 max_raw_bytes = 1 << 23;
inline constexpr std::size_t max_string_bytes = 1 << 20;
// Bounds the memory that a small file can ask for. The writer pads a block that would exceed it.
inline constexpr u32 max_expansion = 16;

enum class table : u8 {
  end,
  run,
  strings,
  arguments,
  frames,
  call_kinds,
  op_kinds,
  processes,
  threads,
  windows,
  devices,
  streams,
  migrations,
  lines,
  calls,
  ops,
  spans,
  ranges,
  reads,
  elapsed,
  job,  // from version 2
  sources,
  timestamps,  // from version 3
  chunks,
  drafts,
  searches,
  samples,
  counters,
  quiet,
  launch_counts,
  calibration,
  last = calibration
};

template <class Row>
inline constexpr std::size_t column_count =
    std::tuple_size_v<decltype(Row::fields(std::declval<Row&>()))>;

enum class coding : u8 { plain, differences };

// Each calls visit(table, rows) for its owner's tables.
void each_run_table(auto& run, auto visit) {
  visit(table::arguments, run.arguments);
  visit(table::frames, run.frames);
  visit(table::call_kinds, run.call_kinds);
  visit(table::op_kinds, run.op_kinds);
  visit(table::job, run.job);
  visit(table::sources, run.sources);
  visit(table::counters, run.counters);
  visit(table::calibration, run.calibration);
}

void each_process_table(auto& process, auto visit) {
  visit(table::windows, process.windows);
  visit(table::devices, process.devices);
  visit(table::streams, process.streams);
  visit(table::lines, process.lines);
  visit(table::timestamps, process.timestamps);
  visit(table::quiet, process.quiet);
  visit(table::launch_counts, process.launch_counts);
}

void each_sliced_table(auto& thread, auto visit) {
  visit(table::calls, thread.calls);
  visit(table::ops, thread.ops);
  visit(table::spans, thread.spans);
  visit(table::ranges, thread.ranges);
  visit(table::elapsed, thread.elapsed);
  visit(table::samples, thread.samples);
}

}  // namespace kerntime::file_format
