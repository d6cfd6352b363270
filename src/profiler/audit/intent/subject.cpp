#include "audit/intent/subject.hpp"

#include "base/strings.hpp"

namespace kerntime {
namespace {

// A timer that is mostly start-up may be of one operation. Then only its length or its label can
// show that it is about the program, and a label that names some operation claims its time.
bool is_about_whole_program(const timer_case& timed) {
  const label& said = timed.said;
  const contents& inside = timed.shown;
  // Events cannot hold CUDA's start-up, only the set-up that follows it.
  const bool holds_set_up =
      timed.found->clock.events && !timed.result->in_script
          ? timed.holds_all_work && inside.holds.allocation > 0ns && inside.submitted.copies > 0
          : inside.laps_with_startup > 0;
  if (said.very_gpu || (said.gpu && said.computing) || said.copy || !holds_set_up) return false;
  if (said.total && !said.gpu) return true;
  return timed.holds_all_work && (timed.share(inside.holds.one_time) < 0.5 ||
                                  (timed.share_of_process > 0.8 && !said.names_something));
}

// Started just after a launch and stopped after a wait, it reads about what that work took.
bool times_a_wait(const timer_case& timed) {
  const label& said = timed.said;
  const contents& inside = timed.shown;
  if (inside.earlier.count() == 0 || inside.submitted.kernels > 0) return false;
  return said.kernel || (said.total && !said.copy) ||
         (inside.submissions == 0 && !said.host && !said.copy && (inside.waits > 0 || said.gpu));
}

// A rate says how quick the kernels are, even if they are ones that initialise.
bool rates_its_kernels(const timer_case& timed) {
  return timed.shown.submitted.kernels > 0 && timed.shown.submitted.copies == 0 &&
         !timed.said.first_run && contains_any(lower_case(timed.result->printed), {"b/s", "flop"});
}

}  // namespace

bool numbers_its_repeats(const timer_case& timed) {
  const auto& rows = timed.found->rows;
  if (rows.size() < 2) return false;
  const auto numbers_in = [&](std::size_t row) { return find_numbers(rows[row].line, true); };
  const auto first = numbers_in(0), second = numbers_in(1), last = numbers_in(rows.size() - 1);
  for (std::size_t i = 0; i < std::min({first.size(), second.size(), last.size()}); ++i) {
    const double stride = second[i].value - first[i].value;
    // Sizes may rise evenly too, but then so does the work.
    const bool could_count = first[i].step == 1 && first[i].unit_ns == 0 && stride > 0 &&
                             (stride == 1 || (rows.size() > 2 && timed.result->sweep.empty()));
    if (could_count && first[i].value <= std::max(stride, 1.0) &&
        last[i].value == first[i].value + stride * static_cast<double>(rows.size() - 1))
      return true;
  }
  return false;
}

intent intent_of(const timer_case& timed) {
  using enum subject;
  const label& said = timed.said;
  if (said.setup && !rates_its_kernels(timed)) return {set_up, "it is meant to time set-up"};
  if (said.whole_program) return {set_up, "its label names the whole program"};
  if (is_about_whole_program(timed)) return {set_up, "it spans the whole program"};
  if (said.waiting) return {waiting, "its label says that it times a wait"};
  if (times_a_wait(timed)) return {waiting, "it seems meant to time that wait"};
  if (said.launch) return {launching, "its label says that it times launching"};
  if (said.host && !said.kernel && timed.share(timed.shown.holds.host) > 0.8)
    return {launching, "its label says that it times the host"};
  if (timed.shown.missed.count() > 0 && timed.same_work_is_timed_soundly &&
      (!said.gpu || said.host) && !said.copy)
    return {launching, "another timer covers the same work soundly"};
  return {};
}

}  // namespace kerntime
