#include "model/unpacking.hpp"

#include "recording/modules.hpp"

namespace kerntime {
namespace {

constexpr nanos shortest_unpacking = 20us;
constexpr nanos longest_unpacking = 50ms;  // cuBLAS takes up to 20 ms for a module
constexpr std::size_t most_gaps = 10'000;

bool is_made_by_library(const recording& recorded, const call_kind& call) {
  for (stack_id at = call.stack; at != 0; at = recorded.frames[at].caller) {
    const std::string& module = recorded.strings[recorded.frames[at].module];
    if (!is_cuda_core(module)) return keeps_own_time(module);
  }
  return false;
}

}  // namespace

void unpacking_finder::add(const run_facts& run, u32 thread, const call_row& call,
                           std::vector<interval>& found) {
  const call_kind& kind = run.kind(call);
  bool goes_on = false;
  if (last_return_ != never) {
    const auto& reads = run.recorded.threads[thread].reads;
    const interval gap{last_return_, call.start};
    goes_on = gap.length() < longest_unpacking && found.size() + gaps_.size() < most_gaps &&
              first_from(reads, gap.start) == first_from(reads, gap.end);
    if (gap.length() >= shortest_unpacking) gaps_.push_back(gap);
    if (goes_on && is_made_by_library(run.recorded, kind))
      std::ranges::copy(gaps_, std::back_inserter(found));
    if (!goes_on || kind.stack != 0) gaps_.clear();
  }
  const bool may_unpack = kind.stack == 0 && (goes_on || run.role(call) == call_role::module_load);
  last_return_ = may_unpack ? call.end() : never;
}

}  // namespace kerntime
