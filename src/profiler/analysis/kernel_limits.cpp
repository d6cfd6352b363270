#include "analysis/kernel_limits.hpp"

#include "cuda/limits.hpp"

namespace kerntime {
namespace {

// A launch that is further than this from the usual time did other work.
constexpr double most_unlike = 1.5;

// The one that stands for the rest, or one with the reason why none does.
counted_launch usual_launch(const recording& recorded, const op_kind& shape, nanos typical) {
  const auto distance = [&](const counted_launch& one) {
    return std::max(ratio(one.duration, typical), ratio(typical, one.duration));
  };
  counted_launch best{
      {}, {}, typical < shortest_counted ? count_doubt::too_short : count_doubt::unseen};
  count_doubt gravest = best.doubt;
  int clear = 0, confounded = 0;
  for (const counter_row& row : recorded.counters) {
    if (launch_identity(recorded.op_kinds[row.kind]) != launch_identity(shape)) continue;
    gravest = std::max(gravest, row.doubt);
    confounded +=
        row.doubt == count_doubt::overlapped || row.doubt == count_doubt::shared_card ? 1 : 0;
    if (row.doubt != count_doubt::none || distance(row) > most_unlike) continue;
    if (clear++ == 0 || distance(row) < distance(best)) best = row;
  }
  return clear > confounded ? best : counted_launch{{}, {}, gravest};
}

}  // namespace

kernel_limit limit_of(const recording& recorded, const op_kind& shape, nanos typical) {
  device_row card;
  bool has_counters = false;
  for (const process_record& process : recorded.processes) {
    has_counters |= process.info.counters == counter_state::on;
    const auto found = std::ranges::find(process.devices, shape.device, &device_row::device);
    if (found != process.devices.end()) card = *found;
  }
  kernel_limit limit = limit_of(shape.launch(), card.room, card.multiprocessors);
  if (has_counters) add_counts(limit, usual_launch(recorded, shape, typical));
  return limit;
}

}  // namespace kerntime
