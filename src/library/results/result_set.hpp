#pragma once

#include <algorithm>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string_view>

#include "cuda/occupancy.hpp"
#include "cuda/peaks.hpp"
#include "kerntime/results.hpp"

namespace kerntime {

struct gpu_facts {
  int index = 0;
  std::string name;
  int multiprocessors = 0;
  double l2_bytes = 0;
  double peak_bytes_per_second = 0;
  int driver_version = 0;
  // Upper bounds, for any type of number and with every access served by L2. Zero if unknown.
  double most_flops_per_second = 0;
  double most_cached_bytes_per_second = 0;
  int capability = 0;            // 90 for 9.0
  double cycles_per_second = 0;  // of all its multiprocessors together, at its top clock
  multiprocessor_room room = {};

  // Zero if unknown.
  double peak_flops(math_type math) const {
    return cycles_per_second * flops_per_cycle(name, capability, math);
  }
};

// A run of a suite: what is printed and saved.
struct result_set {
  std::string written_by;
  std::string cpu;
  unsigned cpu_threads = 0;
  std::vector<gpu_facts> gpus;
  double precision = 0;
  duration time_limit{};
  unsigned processes = 1;
  bool traced = false;  // a profiler was attached
  bool complete = true;
  std::vector<result> results;
  std::vector<scope_summary> scopes;  // from timers, in place of results
};

// Where, along a numeric axis, a variant overtakes the baseline for good.
struct break_even {
  std::string benchmark;  // with its other parameters
  std::string name;
  std::string baseline;
  std::string axis;
  bool with_transfers = false;
  enum class outcome { at_every_size, not_at_largest, between } found = outcome::not_at_largest;
  double size = 0;           // interpolated; otherwise the smallest or the largest tried
  bool kernel_only = false;  // a time in it leaves out the host's part

  std::string basis() const {
    return with_transfers ? "with transfers, " : kernel_only ? "kernel only, " : "";
  }
};

// The results that differ only in their first numeric axis.
struct size_sweep {
  std::string benchmark;  // with its other parameters
  std::string axis;
  std::vector<std::pair<double, const result*>> points;  // at least two, by size
};

// A comparison of this many variants is a sweep: it is ranked, and clear losers are dropped.
inline constexpr std::size_t least_for_sweep = 5;

// Fills in the winners, and the speed-ups over the first measurement that has a time.
void add_speedups(result& compared, bool outputs_checked, double precision);
// Adds a variant that was compared with the same baseline elsewhere. It keeps the speed-up found
// there.
void add_rival(result& compared, const result& pair, const std::string& name, double precision);
bool has_failed(const result& one);
std::vector<size_sweep> find_sweeps(const result_set& set);
std::vector<break_even> find_break_evens(const size_sweep& sweep);
std::vector<break_even> find_break_evens(const result_set& set);

// "square n=1024".
std::string title_of(const result& one);
// "frame/simulate", for each scope.
std::vector<std::string> paths_of(const std::vector<scope_summary>& scopes);
inline const char* name_of(cache mode) { return mode == cache::cold ? "cold" : "warm"; }
// Per second, for an amount that one call handles.
inline double rate(double amount, const measurement& m) {
  return m.time.median.count() > 0 ? amount * 1e9 / m.time.median.count() : 0;
}
// Zero for a CPU variant, or an unknown peak.
double share_of_peak(const result_set& set, const result& one, const measurement& m);

// docs/benchmarks.md lists the keys. Reading throws, naming the file, on anything else.
std::string to_json(const result_set& set);
result_set result_set_from_json(const nlohmann::json& all, const std::string& file);
result_set read_result_set(const std::string& file);

}  // namespace kerntime
