#pragma once

#include <optional>

#include "model/host_timeline.hpp"
#include "model/op_facts.hpp"

// The GPU's work, the calls and the ranges, each grouped and sorted by total time.
namespace kerntime {

struct tally {
  u64 count = 0;
  nanos total{};
  nanos shortest = never;
  nanos longest{};

  void add(nanos each, u64 times = 1);
  nanos mean() const { return per(total, count); }
};

struct kernel_summary : tally {
  std::string name;
  std::string signature;
  nanos first{};
  // These leave out the first call, unless it is the only one.
  nanos median{};
  nanos spread{};  // between the quartiles
  nanos launch_cost{};
  nanos queue_delay{};
  op_kind shape;  // of the launches that took the most time
  bool shapes_vary = false;
  nanos most_added_by_tracing{};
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
  nanos gpu_work{};  // submitted by the range's thread inside it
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

std::vector<kernel_summary> summarise_kernels(const run_index& run,
                                              const std::vector<host_timeline>& timelines);
std::vector<copy_summary> summarise_copies(const run_index& run);
std::vector<call_summary> summarise_calls(const run_index& run);
std::vector<range_summary> summarise_ranges(const run_index& run);
std::vector<migration_summary> summarise_migrations(const run_index& run);
std::vector<device_summary> summarise_devices(const run_index& run);

// "moved to GPU".
const char* migration_name(migration_type type);

}  // namespace kerntime
