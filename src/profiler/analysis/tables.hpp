#pragma once

#include <map>

#include "model/host_timeline.hpp"
#include "model/op_facts.hpp"

// The GPU's work, the calls and the ranges, each grouped and sorted by total time.
namespace kerntime {

struct tally {
  u64 count = 0;
  nanos total{};
  nanos shortest = never;
  nanos longest{};

  void add(nanos together, u64 times = 1) {
    const nanos each = times == 1 ? together : per(together, times);
    count += times;
    total += together;
    shortest = std::min(shortest, each);
    longest = std::max(longest, each);
  }
  nanos mean() const { return per(total, count); }
};

struct copy_summary : tally {
  op_type type = op_type::copy;
  direction way = direction::none;
  host_memory memory = host_memory::none;
  u64 bytes = 0;

  double bytes_per_second() const {
    return total > 0ns ? static_cast<double>(bytes) * 1e9 / as_double(total) : 0;
  }
};

struct call_summary : tally {
  std::string name;
  string_id name_id = 0;
  call_role role = call_role::other;
  u64 failed = 0;
};

struct range_summary : tally {
  std::string name;
  nanos gpu_work{};  // submitted inside it, by its thread and that thread's helpers
};

struct migration_summary : tally {
  migration_type type = migration_type::to_device;
  u64 amount = 0;
};

struct device_summary {
  u32 device = 0;
  std::string name;
  nanos work{};
};

struct work_tables {
  std::vector<device_summary> devices;
  std::vector<copy_summary> copies;
  std::vector<migration_summary> migrations;
  std::vector<call_summary> calls;
  std::vector<range_summary> ranges;
  copy_summary large_pageable_copies;
};

class work_counter {
 public:
  explicit work_counter(const run_index& run);

  void add(const slice& rows);
  work_tables finish() &&;

 private:
  void add_calls(const thread_rows& thread, interval span);
  void add_ranges(const slice& rows, const thread_rows& thread);

  const run_index& run_;
  std::vector<tally> ops_;  // by kind
  std::map<string_id, call_summary> calls_;
  std::vector<call_summary*> call_of_kind_;
  std::map<string_id, range_summary> ranges_;
  std::map<migration_type, migration_summary> migrations_;
};

// "moved to GPU".
const char* migration_name(migration_type type);

}  // namespace kerntime
