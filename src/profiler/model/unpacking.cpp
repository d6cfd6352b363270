#include "model/unpacking.hpp"

namespace kerntime {
namespace {

constexpr nanos shortest_unpacking = 20us;
constexpr nanos longest_unpacking = 50ms;  // cuBLAS takes up to 20 ms for a module
constexpr std::size_t most_gaps = 10'000;

}  // namespace

void unpacking_finder::add(const run_facts& run, const site_tree& sites, u32 thread,
                           const call_row& call, std::vector<interval>& found) {
  const call_kind& kind = run.kind(call);
  bool goes_on = false;
  if (last_return_ != never) {
    const auto& reads = run.recorded.threads[thread].reads;
    const interval gap{last_return_, call.start};
    goes_on = gap.length() < longest_unpacking && found.size() + gaps_.size() < most_gaps &&
              first_from(reads, gap.start) == first_from(reads, gap.end);
    if (gap.length() >= shortest_unpacking) gaps_.push_back(gap);
    if (goes_on && sites.is_inside_cuda_library(sites.site_of(kind.stack)))
      std::ranges::copy(gaps_, std::back_inserter(found));
    if (!goes_on || kind.stack != 0) gaps_.clear();
  }
  const bool may_unpack = kind.stack == 0 && (goes_on || run.role(call) == call_role::module_load);
  last_return_ = may_unpack ? call.end() : never;
}

}  // namespace kerntime
