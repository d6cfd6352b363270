#pragma once

#include <deque>
#include <unordered_map>

#include "collect/frame_namer.hpp"
#include "collect/gpu_links.hpp"
#include "collect/process_life.hpp"
#include "collect/range_pairing.hpp"
#include "recording/printed_tables.hpp"

namespace kerntime {

// What all of a run's processes share while they are collected.
struct collection {
  collection(journal& into, const spool::control& settings)
      : out(into), control(settings), frames(into) {}

  journal& out;
  const spool::control& control;
  frame_namer frames;
  device_numbers devices;
};

// Turns one process's entries in the spool into rows.
class process_entries {
 public:
  process_entries(collection& shared, string_id program, bool interpreter)
      : links(shared.out, shared.devices, threads),
        ranges(threads),
        shared_(shared),
        program_(program),
        interpreter_(interpreter) {}
  process_entries(const process_entries&) = delete;
  process_entries& operator=(const process_entries&) = delete;

  void take(u32& tid, std::string_view entries);

  // From the spool's number for a name to the journal's.
  string_id name(u32 id) { return names_[id]; }
  string_id call_name(u32 id) { return described_call(id).name; }

  collected_threads threads;
  gpu_links links;
  range_pairing ranges;
  std::vector<stream_row> streams;
  std::vector<spool::mark> profiler_marks;  // and those of quiet stretches
  std::vector<quiet_row> quiet;
  std::vector<launch_count_row> launch_counts;
  std::deque<std::pair<nanos, std::string>> lines;  // which never go into the journal unsearched
  nanos last_record{};
  nanos last_timing{};

 private:
  struct call_description {
    string_id name = 0;
    bool submits = false;
  };
  struct spooled_stack {
    std::vector<bare_frame> frames;  // until it is first used
    stack_id named = 0;
  };

  const call_description& described_call(u32 id);
  stack_id stack(u32 id, nanos seen_at);
  u32 event_id(u64 handle);
  void seen(nanos moment) { last_record = std::max(last_record, moment); }

  void add(const spool::owner& owner);
  void add(const spool::name& name);
  void add(const spool::frame& frame);
  void add(const spool::script_frame& frame);
  void add(const spool::call& call);
  void add(spool::op op);
  void add(spool::early_op early);
  void add(spool::mark mark);
  void add(read_row read);
  void add(const spool::line& line);
  void add(spool::gpu device);
  void add(const spool::parent_kernel& kernel) {
    links.add(spool::parent_kernel{name(kernel.name)});
  }
  void add(const spool::local_memory& kernel) {
    links.add(spool::local_memory{name(kernel.name), kernel.bytes});
  }
  void add(spool::counted launch) {
    launch.kind.name = name(launch.kind.name);
    links.add(launch);
  }
  void add(const span_row& span) { thread_->settled.spans.push_back(within_bounds(span)); }
  void add(const elapsed_row& row) { thread_->settled.elapsed.push_back(within_bounds(row)); }
  void add(const quiet_row& row) { quiet.push_back(within_bounds(row)); }
  void add(const spool::launch_count& row) {
    launch_counts.push_back(within_bounds(launch_count_row{
        row.start, {name(row.name), row.size_class, event_id(row.graph)}, row.count}));
  }
  void add(const stream_row& stream) { streams.push_back(stream); }
  void add(const auto& from_cupti) { links.add(from_cupti); }

  collection& shared_;
  string_id program_;
  bool interpreter_;
  table_follower tables_;
  u32 tid_ = 0;
  collected_thread* thread_ = nullptr;
  std::unordered_map<u32, string_id> names_;
  std::unordered_map<u32, call_description> calls_;
  std::unordered_map<u32, spooled_stack> stacks_;
  std::unordered_map<u64, u32> events_;
};

}  // namespace kerntime
