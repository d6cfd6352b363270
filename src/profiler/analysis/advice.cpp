#include "analysis/advice.hpp"

#include "base/format.hpp"
#include "base/units.hpp"

namespace kerntime {
namespace {

constexpr double material_share = 0.15;
constexpr nanos least_at_stake = 1ms;
constexpr u64 calls_in_a_loop = 20;
constexpr u64 many_launches = 100;

class adviser {
 public:
  explicit adviser(const run_tables& tables)
      : tables_(tables),
        host_(tables.time.host),
        fixed_(host_[category::cuda_startup] + host_[category::exit]),
        working_(host_.recorded() - fixed_ - host_[category::recorder]) {}

  void startup() {
    if (host_[category::cuda_startup] == 0ns || ratio(fixed_, host_.recorded()) < 0.5) return;
    found.push_back(
        {"startup-dominates", fixed_,
         text("Starting CUDA and exiting took {} of the run, and every process pays that once. "
              "Leave it out when comparing with a CPU, and do more work in each process.",
              percent_text(ratio(fixed_, host_.recorded())))});
  }

  void launch_bound() {
    const tally& kernels = tables_.all_kernels;
    const nanos idle = tables_.time.gpu.idle_during[category::launch];
    // A program that mostly launches graphs has taken this advice already.
    nanos beyond_graphs{};
    for (const call_summary& call : tables_.calls) {
      if (call.role == call_role::launch) beyond_graphs += call.total;
      if (call.role == call_role::graph_launch) beyond_graphs -= call.total;
    }
    if (kernels.count < many_launches || beyond_graphs < 0ns) return;
    add_if_material("launch-bound", idle,
                    text("The GPU sat idle while the host launched {} averaging {}. Fuse them, "
                         "give each more work, or replay them as a CUDA graph.",
                         counted(kernels.count, "kernel"), duration_text(kernels.mean())));
  }

  void pageable_copies() {
    const copy_summary& slow = tables_.large_pageable_copies;
    if (slow.count == 0) return;
    add_if_material(
        "pageable-copies", slow.total,
        text("{} moved {} through pageable memory, at {}/s. Pinned memory (cudaMallocHost) is "
             "usually faster, and can overlap with kernels.",
             counted(slow.count, "copy", "copies"), bytes_text(static_cast<double>(slow.bytes)),
             bytes_text(slow.bytes_per_second())));
  }

  void blocking_in_loop() {
    for (const call_summary& call : tables_.calls) {
      const auto idle = tables_.time.idle_by_blocking_call.find(call.name_id);
      if (call.count < calls_in_a_loop || idle == tables_.time.idle_by_blocking_call.end())
        continue;
      add_if_material(
          "blocking-call-in-loop", idle->second,
          text("The GPU sat idle during {} calls to {}. {}", count_text(call.count), call.name,
               is_copy(call.role)
                   ? "Keep the data on the GPU, copy it in fewer pieces, or use cudaMemcpyAsync."
                   : "Work on one stream already runs in order, so wait once, after the loop."));
    }
  }

  void allocation_in_loop() {
    const auto count_of = [&](call_role role) {
      u64 count = 0;
      for (const call_summary& call : tables_.calls) count += call.role == role ? call.count : 0;
      return count;
    };
    // Many allocations that are all freed at the end are set-up, not a loop.
    if (tables_.reallocations < calls_in_a_loop / 2) return;
    add_if_material(
        "allocation-in-loop", host_[category::allocation],
        text("Memory was allocated {} times and freed {} times. Allocate once and reuse it, or use "
             "cudaMallocAsync.",
             count_text(count_of(call_role::allocate)), count_text(count_of(call_role::release))));
  }

  std::vector<advice> found;

 private:
  // Measured against the time that is not start-up or exit, which would dwarf all else in a short
  // run.
  void add_if_material(const char* kind, nanos at_stake, std::string message) {
    if (at_stake >= least_at_stake && ratio(at_stake, working_) >= material_share)
      found.push_back({kind, at_stake, std::move(message)});
  }

  const run_tables& tables_;
  const ledger& host_;
  nanos fixed_;
  nanos working_;
};

}  // namespace

std::vector<advice> find_advice(const run_tables& tables) {
  adviser look(tables);
  look.startup();
  look.launch_bound();
  look.pageable_copies();
  look.blocking_in_loop();
  look.allocation_in_loop();
  std::ranges::stable_sort(look.found, std::greater{}, &advice::at_stake);
  return std::move(look.found);
}

}  // namespace kerntime
