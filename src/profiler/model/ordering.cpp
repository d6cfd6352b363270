#include "model/ordering.hpp"

namespace kerntime {

completed_wait gpu_order::wait_for(stream_position work) const {
  const auto waits = waits_.find(work.stream);
  if (waits == waits_.end()) return {};
  const auto first = std::ranges::lower_bound(waits->second, work.submitted_until, {},
                                              &completed_wait::submitted_until);
  return first == waits->second.end() ? completed_wait{} : *first;
}

bool gpu_order::precedes(stream_position work, const event_mark& mark) const {
  const auto found = std::ranges::find(mark.follows, work.stream, &stream_position::stream);
  return (found != mark.follows.end() && found->submitted_until >= work.submitted_until) ||
         wait_for(work).returned <= mark.call.end;
}

bool gpu_order::has_opaque_call(interval window) const {
  const auto first = std::ranges::lower_bound(opaque_calls_, window.start);
  return first != opaque_calls_.end() && *first < window.end;
}

}  // namespace kerntime
