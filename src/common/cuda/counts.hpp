#pragma once

#include <array>
#include <bitset>
#include <span>

#include "base/integers.hpp"
#include "base/time.hpp"

// The card's counters are sampled at a fixed rate, whatever runs. This shares the samples out among
// launches. It also runs inside recorded programs.
namespace kerntime {

enum class metric : u8 {
  dram_bytes,
  l2_sectors,
  l2_hits,
  context_switching,
  // The rest are shares of a peak.
  dram,
  l2,
  l1_data,
  l1_requests,
  l1_results,
  issue,
  tensor,
  fp64,
  logic,
  multiply,
  special,
  warps,
  last = warps
};
inline constexpr std::size_t metric_count = static_cast<std::size_t>(metric::last) + 1;
using metric_set = std::bitset<metric_count>;

// A share is kept multiplied by nanoseconds, so that every amount can be added up.
struct metric_amounts : std::array<double, metric_count> {
  using array::operator[];
  double& operator[](metric which) { return (*this)[static_cast<std::size_t>(which)]; }
  double operator[](metric which) const { return (*this)[static_cast<std::size_t>(which)]; }
};

struct counter_sample {
  interval when;
  metric_amounts amounts{};
};

// Whether a process has the counters, or why not.
enum class counter_state : u8 { off, on, not_permitted, taken, unsupported, last = unsupported };

enum class count_doubt : u8 {
  none,
  unseen,
  too_short,
  overlapped,
  shared_card,
  overflowed,
  last = overflowed
};

inline constexpr nanos sampling_period = 10us;
inline constexpr nanos shortest_counted = 4 * sampling_period;

struct launch_counts {
  nanos duration{};
  nanos seen{};
  count_doubt doubt = count_doubt::none;
  metric_amounts amounts{};  // of the part that was seen

  void add(const launch_counts& other);
};

// `samples` are in order. `work` is all of the process's on that card, and includes the launch.
launch_counts counts_of(interval launch, std::span<const counter_sample> samples,
                        std::span<const interval> work);

// Whether the card computed while none of `work` ran, or left it for another context meanwhile.
// Here `work` must be in order of start.
bool shows_other_process(std::span<const counter_sample> samples, std::span<const interval> work);

// One launch, as it is stored.
struct counted_launch {
  static constexpr u32 whole = 10'000, not_counted = whole + 1;  // for the shares

  nanos duration{};
  nanos seen{};
  count_doubt doubt = count_doubt::none;
  bool lacks_units = false;  // the card could not count some beside the rest
  u64 dram_bytes = 0;
  u32 dram = 0, l2 = 0, l1 = 0;
  u32 issue = 0, tensor = 0, fp64 = 0, integer = 0, special = 0;
  u32 l2_hit_rate = not_counted, warps = not_counted;
};

// The mean of so many launches, whose counts have been added up.
counted_launch mean_launch(const launch_counts& sum, u32 launches, metric_set counted);

}  // namespace kerntime
