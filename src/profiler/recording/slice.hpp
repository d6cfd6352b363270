#pragma once

#include "recording/recording.hpp"

namespace kerntime {

inline constexpr interval all_time{-never, never};

// The indexes from `first` up to `last`, for a loop. Clang 14 cannot compile std::views::iota.
struct index_range {
  struct iterator {
    std::size_t index;

    std::size_t operator*() const { return index; }
    void operator++() { ++index; }
    bool operator==(const iterator&) const = default;
  };

  std::size_t first, last;

  iterator begin() const { return {first}; }
  iterator end() const { return {last}; }
  std::size_t size() const { return last - first; }
  bool empty() const { return first == last; }
};

// Rows are in order of start, except ops, which are in the order of the calls that submitted them.
// An op's `call` is an index into these calls.
struct thread_rows {
  u32 number = 0;  // among the recording's threads
  std::vector<call_row> calls;
  std::vector<op_row> ops;
  std::vector<span_row> spans;
  std::vector<range_row> ranges;
  std::vector<elapsed_row> elapsed;
  std::vector<sample_row> samples;

  // The index of the first op submitted by this call or a later one.
  std::size_t first_op(std::size_t call) const {
    return call < calls.size() ? calls[call].first_op : ops.size();
  }
  std::span<const op_row> ops_of(std::size_t call) const {
    return {ops.data() + first_op(call), ops.data() + first_op(call + 1)};
  }
  nanos submitted(const op_row& op) const {
    return op.call == no_call ? op.start : calls[op.call].start;
  }

  // The indexes of the calls that start in `when`.
  index_range calls_in(interval when) const {
    const std::size_t first = first_from(calls, when.start);
    return {first, std::max(first, first_from(calls, when.end))};
  }
  std::span<const op_row> submitted_in(interval when) const {
    if (calls.empty()) return starting_in(ops, when);
    const auto indexes = calls_in(when);
    return {ops.data() + first_op(indexes.first), ops.data() + first_op(indexes.last)};
  }

  // Fills in each call's first_op.
  void index_ops() {
    u32 op = 0;
    for (u32 call = 0; call < calls.size(); ++call) {
      calls[call].first_op = op;
      while (op < ops.size() && ops[op].call == call) ++op;
    }
  }
};

// The rows of one stretch of a run. A row belongs to the slice in whose span it starts, and an op
// to the slice that submitted it. To explain its span, a slice also has rows that belong to others:
// all that overlap it, those just outside it, and the calls of work that is still in flight.
struct slice {
  interval span = all_time;
  std::vector<thread_rows> threads;
  std::vector<std::vector<migration_row>> migrations;  // by process
};

}  // namespace kerntime
