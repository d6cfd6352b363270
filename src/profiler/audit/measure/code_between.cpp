#include "audit/measure/code_between.hpp"

namespace kerntime {
namespace {

// From one call's end to the next's, with a result saved between. With a third call it is 10 or
// more.
constexpr u64 bytes_of_two_reads = 9;

// The return addresses of the read at that moment, outermost first. Inlined frames share one.
std::vector<std::pair<string_id, u64>> addresses_at(const recording& recorded, u32 thread,
                                                    nanos moment) {
  const std::vector<read_row>& reads = recorded.threads[thread].reads;
  const std::size_t read = first_from(reads, moment);
  std::vector<std::pair<string_id, u64>> addresses;
  for (stack_id at = read < reads.size() ? reads[read].stack : 0; at != 0;
       at = recorded.frames[at].caller)
    addresses.emplace_back(recorded.frames[at].module, recorded.frames[at].offset);
  addresses.erase(std::unique(addresses.begin(), addresses.end()), addresses.end());
  std::ranges::reverse(addresses);
  return addresses;
}

}  // namespace

bool has_no_code_inside(const recording& recorded, const lap& timed) {
  const auto starts = addresses_at(recorded, timed.thread, timed.when.start);
  const auto stops = addresses_at(recorded, timed.thread, timed.when.end);
  const auto [start, stop] = std::ranges::mismatch(starts, stops);
  return start != starts.end() && stop != stops.end() && start->first == stop->first &&
         stop->second - start->second <= bytes_of_two_reads;
}

}  // namespace kerntime
