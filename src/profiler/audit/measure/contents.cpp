#include "audit/measure/contents.hpp"

namespace kerntime {
namespace {

// Sums over overlapping laps are not bounded by the run's length.
void accumulate(nanos& total, nanos more) {
  total = std::min(total + std::min(more, never), never);
}

}  // namespace

void work_tally::add(const op_kind& kind, nanos duration, stack_id from) {
  const bool kernel = kind.type == op_type::kernel;
  *this += {kernel ? 1U : 0U,
            kernel ? 0U : 1U,
            kernel ? duration : 0ns,
            kernel ? 0ns : duration,
            &kind,
            duration,
            from};
}

work_tally& work_tally::operator+=(const work_tally& other) {
  kernels += other.kernels;
  copies += other.copies;
  accumulate(kernel_time, other.kernel_time);
  accumulate(copy_time, other.copy_time);
  if (other.longest_time > longest_time)
    std::tie(longest, longest_time, longest_from) =
        std::tie(other.longest, other.longest_time, other.longest_from);
  return *this;
}

contents& contents::operator+=(const contents& other) {
  const auto times = [](auto& c) {
    return std::tuple_cat(std::tie(c.reading, c.elapsed, c.page_faults, c.compiling,
                                   c.most_added_by_tracing, c.added_to_kernels, c.overhang),
                          holdings::fields(c.holds));
  };
  std::apply(
      [&](auto&... mine) {
        std::apply([&](auto... theirs) { (accumulate(mine, theirs), ...); }, times(other));
      },
      times(*this));
  if (other.longest_pause > longest_pause)
    std::tie(longest_pause, submissions_before_pause) =
        std::tie(other.longest_pause, other.submissions_before_pause);
  submitted += other.submitted;
  missed += other.missed;
  earlier += other.earlier;
  laps += other.laps;
  submissions += other.submissions;
  waits += other.waits;
  failed_launches += other.failed_launches;
  lucky_readings += other.lucky_readings;
  failed_readings += other.failed_readings;
  laps_with_startup += other.laps_with_startup;
  whole &= other.whole;

  has_unfinished_work |= other.has_unfinished_work;
  has_implicit_wait |= other.has_implicit_wait;
  missed_by_live_thread |= other.missed_by_live_thread;
  has_opaque_call |= other.has_opaque_call;
  if (failure == 0) failure = other.failure;
  return *this;
}

}  // namespace kerntime
