#include "cuda/limits.hpp"

#include "base/format.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"

namespace kerntime {
namespace {

// Nsight Compute's threshold: with no unit this busy, the kernel is waiting.
constexpr double least_limiting_share = 0.6;
constexpr double nearly_full = 0.9;  // in waves

struct hardware_unit {
  u32 counted_launch::*share;
  limited_by bound;
  std::string_view key, words, advice;
};

constexpr std::array hardware_units{
    hardware_unit{&counted_launch::dram, limited_by::memory, "dram", "the card's memory",
                  "Move fewer bytes: fuse it with its neighbours, use a narrower type, or reuse "
                  "data from shared memory."},
    hardware_unit{&counted_launch::l2, limited_by::memory, "l2", "the L2 cache",
                  "Let neighbouring threads read and write neighbouring addresses, and keep data "
                  "that is used again in shared memory."},
    hardware_unit{&counted_launch::l1, limited_by::memory, "l1",
                  "the L1 cache, with shared memory,",
                  "Look for scattered accesses and bank conflicts. Otherwise load wider values, "
                  "and keep more of them in registers."},
    hardware_unit{&counted_launch::issue, limited_by::compute, "issue",
                  "the issuing of instructions",
                  "Run fewer instructions, or use a narrower type or the tensor cores."},
    hardware_unit{&counted_launch::tensor, limited_by::compute, "tensor", "the tensor unit",
                  "Only fewer FLOPs or a narrower type would gain much."},
    hardware_unit{&counted_launch::fp64, limited_by::compute, "fp64", "the double-precision unit",
                  "Use float where it is enough, and look for double constants such as 1.0."},
    hardware_unit{
        &counted_launch::integer, limited_by::compute, "integer", "the integer and logic unit",
        "Take index arithmetic out of its loops, use 32-bit indices, and avoid division."},
    hardware_unit{&counted_launch::special, limited_by::compute, "special",
                  "the special-function unit",
                  "Use fewer exponentials, sines, roots, divisions and conversions."}};

double as_share(u32 stored) {
  return std::min(static_cast<double>(stored) / counted_launch::whole, 1.0);
}

std::optional<double> if_counted(u32 stored) {
  return stored > counted_launch::whole ? std::nullopt : std::optional(as_share(stored));
}

std::string cap_remedy(const kernel_limit& limit) {
  if (limit.occupancy_cap == "registers") return "use fewer registers, as with __launch_bounds__";
  if (limit.occupancy_cap == "shared-memory") return "use less shared memory in each block";
  return limit.threads < 128 ? "use larger blocks" : "use blocks of 128 or 256 threads";
}

std::string advice_on_waiting(const kernel_limit& limit, nanos duration) {
  if (duration < sampling_period)
    return "It is so short that starting and ending take much of its time: fuse it with others, or "
           "give it more work.";
  if (limit.waves.value_or(1) < 0.5)
    return "Split its work among more threads and blocks, or run other kernels beside it.";
  if (limit.occupancy.value_or(1) <= 0.5)
    return text("Too few warps fit on a multiprocessor to hide their waits: {}.",
                cap_remedy(limit));
  return "Give each thread more loads that do not depend on each other, and look for contended "
         "atomics, barriers and uneven blocks.";
}

}  // namespace

kernel_limit limit_of(const launch_shape& launch, const multiprocessor_room& room,
                      u32 multiprocessors) {
  constexpr std::array caps{"", "registers", "shared-memory", "block-size"};
  kernel_limit limit;
  limit.blocks = launch.blocks;
  limit.threads = launch.threads;
  limit.registers = launch.registers;
  limit.shared_bytes = launch.shared_bytes;
  limit.local_bytes = launch.local_bytes;
  if (const auto fit = residency_of(launch, room); fit && multiprocessors > 0) {
    limit.occupancy = fit->occupancy;
    limit.occupancy_cap = caps[static_cast<std::size_t>(fit->cap)];
    limit.waves = static_cast<double>(launch.blocks) / fit->blocks / multiprocessors;
    limit.fills_card = *limit.waves >= 1;
  }
  return limit;
}

void add_counts(kernel_limit& limit, const counted_launch& counted) {
  limit.why_unknown = doubt_text(counted.doubt);
  if (counted.doubt != count_doubt::none) return;
  double compute = 0, memory = 0;
  for (const hardware_unit& unit : hardware_units) {
    double& most = unit.bound == limited_by::compute ? compute : memory;
    most = std::max(most, as_share(counted.*unit.share));
  }
  limit.dram_share = as_share(counted.dram);
  limit.dram_bytes = static_cast<double>(counted.dram_bytes);
  limit.l2_hit_rate = if_counted(counted.l2_hit_rate);
  limit.achieved_occupancy = if_counted(counted.warps);
  limit.share_seen = std::min(ratio(counted.seen, counted.duration), 1.0);
  const hardware_unit& busiest = *std::ranges::max_element(
      hardware_units, {}, [&](const hardware_unit& unit) { return counted.*unit.share; });
  const bool is_waiting = std::max(compute, memory) < least_limiting_share;
  if (is_waiting && (counted.lacks_units || !limit.fills_card)) {
    limit.why_unknown = "this card cannot count all of its units in one run";
    return;
  }
  limit.compute_share = compute;
  limit.memory_share = memory;
  if (!counted.lacks_units) {
    limit.tensor_share = as_share(counted.tensor);
    limit.fp64_share = as_share(counted.fp64);
  }
  limit.unit = busiest.key;
  limit.share_of_peak = std::max(compute, memory);
  // Traffic in the caches can be tuned away, so it sets no bound.
  if (const double needed = std::max(compute, *limit.dram_share); needed > 0)
    limit.most_speedup = 1 / needed;
  limit.bound = !is_waiting ? busiest.bound
                            : (*limit.fills_card ? limited_by::latency : limited_by::too_small);
  limit.advice =
      is_waiting ? advice_on_waiting(limit, counted.duration) : std::string(busiest.advice);
}

const char* doubt_text(count_doubt doubt) {
  constexpr std::array words{"",
                             "none of its usual launches fell in a stretch that was sampled",
                             "it is too short for the counters to tell from its neighbours",
                             "it overlapped other work on the card",
                             "another process was using the card",
                             "the counters' buffer overflowed"};
  return words[static_cast<std::size_t>(doubt)];
}

std::string how_to_get_counters(counter_state state) {
  const char* lack = "There are no hardware counters, because";
  if (state == counter_state::not_permitted)
    return text(
        "{} the driver keeps them for administrators: run as root (in a container, with --cap-add "
        "SYS_ADMIN), or have the nvidia module loaded with NVreg_RestrictProfilingToAdminUsers=0.",
        lack);
  if (state == counter_state::taken)
    return text(
        "{} another profiler, monitor or rank has them: stop that, as with 'dcgmi profile "
        "--pause', or give each process a card of its own.",
        lack);
  if (state == counter_state::unsupported)
    return text(
        "{} this set-up cannot sample them: they need CUPTI 12.6 or later, and a whole Turing or "
        "later card that is not a virtual one.",
        lack);
  return "";
}

std::string verdict_text(const kernel_limit& limit) {
  const auto unit = std::ranges::find(hardware_units, limit.unit, &hardware_unit::key);
  if (limit.bound == limited_by::unknown || unit == hardware_units.end())
    return "has no verdict, since " + limit.why_unknown;
  const std::string share = percent_text(limit.share_of_peak.value_or(0));
  if (limit.bound == limited_by::too_small)
    return text("is too small for the card: its busiest unit is at {} of its peak", share);
  if (limit.bound == limited_by::latency)
    return text("is limited by latency: its busiest unit is at {} of its peak", share);
  return text("is limited by {}: {} is at {} of its peak",
              limit.bound == limited_by::memory ? "memory" : "compute", unit->words, share);
}

std::string counts_text(const kernel_limit& limit) {
  constexpr double worth_telling = 0.95, fewest_bytes_with_hits = 1e5, largest_speedup_told = 100;
  if (!limit.dram_bytes) return "";
  std::string words = text("A call moves {} to and from memory", bytes_text(*limit.dram_bytes));
  if (limit.share_seen.value_or(1) < worth_telling)
    words += text(" (going by the {} of it that was sampled)", percent_text(*limit.share_seen));
  if (limit.l2_hit_rate && (*limit.dram_bytes > fewest_bytes_with_hits || limit.unit == "l2"))
    words += text(", and {} of its accesses to L2 hit", percent_text(*limit.l2_hit_rate));
  if (limit.most_speedup.value_or(largest_speedup_told) >= largest_speedup_told) return words + ".";
  return text("{}. With those bytes and instructions, it can be at most {} times as fast.", words,
              three_digits(*limit.most_speedup));
}

std::string resources_text(const kernel_limit& limit) {
  std::vector<std::string> remarks;
  if (limit.waves.value_or(1) < nearly_full || limit.bound == limited_by::too_small)
    remarks.push_back(text("Its grid of {} fills {} of the card.", counted(limit.blocks, "block"),
                           percent_text(limit.waves.value_or(0))));
  if (!limit.occupancy_cap.empty()) {
    const std::string cap =
        limit.occupancy_cap == "registers" ? text("its {} registers a thread", limit.registers)
        : limit.occupancy_cap == "shared-memory"
            ? text("its {} of shared memory", bytes_text(static_cast<double>(limit.shared_bytes)))
            : text("its blocks of {}", counted(limit.threads, "thread"));
    remarks.push_back(
        text("Occupancy is capped at {} by {}.", percent_text(limit.occupancy.value_or(0)), cap));
  }
  if (limit.local_bytes.value_or(0) > 0)
    remarks.push_back(text("Each thread keeps {} of spills or arrays in local memory.",
                           bytes_text(static_cast<double>(*limit.local_bytes))));
  return joined(remarks, " ");
}

}  // namespace kerntime
