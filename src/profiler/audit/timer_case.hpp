#pragma once

#include "audit/measure/contents.hpp"

namespace kerntime {

struct lap_figures {
  std::size_t number;
  nanos reading;
  nanos gpu_time;
  nanos one_time;
  u64 work_items;
};

// Everything that a verdict on one timer rests on.
struct timer_case {
  const found_timer* found = nullptr;
  timer* result = nullptr;
  label said;
  contents all;                // over the laps that were recorded whole
  contents shown;              // over those of them that a printed number depends on
  std::vector<contents> rows;  // behind each of the first printed lines, where there are several
  contents unmatched;
  std::vector<lap_figures> laps;
  u64 printed_divisor = 1;         // takes a total over `shown` to the scale of the printed number
  bool is_one_repeat = false;      // though its number is divided by the count of them all
  bool has_unknown_count = false;  // its divisor is in doubt, so the whole reading is given
  bool holds_all_work = false;     // or nearly, with every other timer
  double share_of_process = 0;
  bool is_benchmarkers = false;  // as Triton's do_bench, which sums its laps up itself
  bool has_no_code_inside = false;
  bool traces_cuda = false;
  bool among_several_gpus = false;
  bool precedes_far_more_work = false;
  bool same_work_is_timed_soundly = false;
  bool same_stretch_has_wall_timer = false;
  bool same_lines_are_printed = false;  // for another caller of the same helper
  bool compares_kernels = false;        // another caller of the same helper times another kernel
  bool is_timed_again = false;          // the same kernels, later, printed or at the same lines
  bool same_unit_is_wrong_elsewhere = false;

  bool has_unseen_repeats() const { return found->how.repeats > 1 && !found->how.repeats_seen; }
  bool has_fewer_kernels_than_repeats() const {
    return shown.submitted.kernels > 0 && shown.submitted.kernels < found->how.repeats * shown.laps;
  }
  bool is_divided_as_printed() const { return !is_one_repeat && !has_unknown_count; }
  // Of the reading less the recorder's part, so that no verdict is an effect of tracing.
  double share(nanos part) const { return ratio(part, shown.net()); }
};

}  // namespace kerntime
