// What a benchmark or a timer found, as plain values.
#pragma once

#include <chrono>
#include <cstddef>
#include <iosfwd>
#include <string>
#include <vector>

#include "kerntime/cache.hpp"
#include "kerntime/kernel_limit.hpp"

namespace kerntime {

using duration = std::chrono::duration<double, std::nano>;

// A median and its 95% interval. It has no samples if it was not measured.
struct estimate {
  duration median{};
  duration low{};
  duration high{};
  duration spread{};  // between the quartiles
  std::size_t outliers = 0;
  bool precise = false;  // sampling ended at the wanted precision, not at the time limit
  std::vector<duration> samples;

  explicit operator bool() const { return !samples.empty(); }
};

enum class method {
  wall_clock,    // a CPU variant
  gated_events,  // the GPU's time alone
  open_events,   // the body blocks the host, so its time includes the host's part
  host_clock,    // the body's work escapes its stream, so it is timed to a device-wide wait
};

// One kernel, copy or memset of a body, from a separate traced pass.
struct traced_work {
  std::string name;
  double calls = 0;
  duration time{};  // for one run of the body
  kernel_limit limit = {};
};

// Why a variant has no time.
enum class refusal {
  none,
  wrong_output,
  changed_input,
  unproven,     // the check could not tell a right variant from a wrong one
  hidden_work,  // some of its work is outside the calls that were timed
  impossible,   // faster than the card can be
  launch,       // CUDA would not launch it
  process,      // the process that it was given failed or ran out of time
};

// A variant's output against the right one, counted in numbers: a float4 is four.
struct output_errors {
  std::size_t compared = 0;
  std::size_t wrong = 0;
  double largest = 0;           // of the finite errors, within tolerance or not
  double largest_relative = 0;  // as the tolerance measures it
};

struct measurement {
  std::string name;
  method timed_by = method::wall_clock;
  cache cache_mode = cache::warm;
  estimate time;  // on a GPU, kernel time less `overhead`
  duration first_call{};
  duration cpu_time{};  // CPU variants: over all threads
  duration overhead{};  // what the method adds to any kernel
  estimate launch_cost;
  estimate latency;  // from launch to done, on the host
  estimate upload;
  estimate download;
  estimate end_to_end;
  std::vector<traced_work> work;
  std::string mismatch;  // if it was refused, the reason in words; it then has no times
  std::vector<std::string> notes;
  refusal refused = refusal::none;
  output_errors errors;
  estimate sustained;    // as `time`, but with the card hot
  bool dropped = false;  // it was clearly not the fastest of a sweep, so it has few samples
  kernel_limit limit;    // of its longest kernel, but with the dram_bytes of the whole call
  roofline_place roofline;
};

// Above 1 is faster than the baseline. The value is 0 if there is none.
struct factor {
  double value = 0;
  double low = 0;
  double high = 0;
  bool measurable = false;
};

struct speedup {
  std::string name;
  std::string baseline;
  factor kernel_only;
  factor with_transfers;
  bool outputs_checked = false;
  bool cache_modes_differ = false;
  factor launch_to_done;
  factor sustained;
};

// Why stages run together take longer, or less long, than alone. The rest add up to `whole`.
struct attribution {
  estimate whole;  // from the first launch until all is done
  duration parts{};
  duration launch_cost{};
  duration blocking{};  // the GPU idle around calls that block the host
  duration cache_effects{};
  duration overlap{};
  duration unexplained{};
};

struct parameter {
  std::string name;
  std::string value;
};

struct result {
  std::string benchmark;
  std::vector<parameter> parameters;
  int device = -1;  // -1 if no GPU took part
  double bytes = 0;
  double items = 0;
  double flops = 0;
  std::vector<measurement> measurements;
  std::vector<speedup> speedups;
  attribution parts;
  std::vector<std::string> notes;
  std::string skipped;  // the reason, if it was
  std::string error;
  std::vector<std::string> winners;  // the fastest, then any that are not measurably slower
  math_type math = math_type::unknown;
};

// The count and the total are exact; the median and p99 are good to 0.8%.
struct time_summary {
  std::size_t count = 0;
  duration total{};
  duration median{};
  duration p99{};
};

// One named scope under one parent, over all threads.
struct scope_summary {
  std::string name;
  int depth = 0;
  time_summary host;
  time_summary gpu;
  // GPU samples that are not in `gpu`.
  std::size_t dropped = 0;
  std::size_t captured = 0;
  std::size_t in_flight = 0;
  // The total less the children's, if it has any. It is negative where they overlap.
  duration host_uncovered{};
  duration gpu_uncovered{};
  bool gpu_uncovered_known = false;
  bool near_overhead = false;
};

std::ostream& operator<<(std::ostream& out, const measurement& measured);

}  // namespace kerntime
