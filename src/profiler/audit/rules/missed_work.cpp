// Work that a timer does not wait for, or that is not its own.

#include "audit/rules/verdict.hpp"
#include "base/format.hpp"

namespace kerntime {

// In a steady loop each lap may wait for the last one's work and leave as much of its own.
verdict::allowance verdict::pipelined() const {
  return {inside_.laps >= 3 && ratio(inside_.earlier.time(), inside_.missed.time()) > 0.6,
          "each step waits for about as much work as it leaves"};
}

bool verdict::holds_long_host_work() const {
  return share(holds_.host) >= 0.5 && holds_.host > slowest_launch() * inside_.missed.count();
}

std::string verdict::effect_of_not_waiting(bool cut_short, bool kept_up) const {
  if (inside_.has_unfinished_work) return "and the GPU was still at work when the program ended";
  const bool ended_in_time = inside_.overhang == 0ns;
  // A full queue holds launches back, so the reading can be most of the work's time.
  const bool missed_a_tail = !ended_in_time && share(inside_.submitted.time()) >= 0.8;
  if (kept_up && !missed_a_tail)
    return "though the GPU kept up with the launches, which are what the timer saw";
  const bool saw_more =
      share(holds_.one_time) >= 0.5 || inside_.overhang < inside_.submitted.time() * 9 / 10;
  if (!holds_long_host_work() && !((cut_short || missed_a_tail) && saw_more))
    return "so the timer saw only the launch";
  if (ended_in_time) return "so it is luck that it ended before the timer did";
  return text("so the timer missed {} of GPU work",
              say_.time(std::min(inside_.missed.time(), inside_.overhang)));
}

void verdict::unwaited_work() {
  const work_tally& missed = inside_.missed;
  if (missed.count() == 0) return;
  // What one step of a long loop leaves is done while the host prepares the next.
  const bool is_of_many_steps = inside_.laps >= 100 && found_.how.of != statistic::single &&
                                missed.kernels >= 3 * inside_.laps && !said_.gpu;
  // Other faults may swell the reading, and hide that the copy which it names is not in it.
  const bool misses_its_copy = said_.copy && 2 * inside_.overhang > inside_.submitted.time();
  const bool cut_short = inside_.has_unfinished_work || misses_its_copy ||
                         share(inside_.overhang) >= (is_of_many_steps ? misleading : noticeable);
  // The work may have ended in time by luck, and the reading still be nothing like its length.
  if (!cut_short && 2 * missed.kernel_time <= inside_.submitted.time()) return;
  // Where the GPU keeps up with a long loop, a wait would not change the loop's time.
  const bool is_of_whole_steps =
      case_.printed_divisor <= inside_.laps ||
      (!said_.gpu && missed.kernels >= 10 * std::max(case_.printed_divisor, inside_.laps));
  const bool kept_up =
      !cut_short && is_of_whole_steps && (is_of_many_steps || missed.count() >= 100 * inside_.laps);
  const bool unlike = share(inside_.submitted.time()) < 0.8 &&
                      (kept_up ? said_.kernel : said_.gpu || !holds_long_host_work());
  // Leaving a memset or a small copy behind does not spoil a timer that is about something else.
  const bool incidental = missed.kernels == 0 && (inside_.submitted.kernels > 0 || said_.host) &&
                          !said_.total && !said_.copy;
  add("unwaited-work", cause::missed_work, cut_short || unlike,
      text("Nothing waited for {}, {}. To include it, call {} before {}.", say_.work(missed),
           effect_of_not_waiting(cut_short, kept_up), say_.device_wait(), say_.at_stop()),
      {pipelined(),
       {incidental, "the timer is not about that copy"},
       {inside_.missed_by_live_thread && !said_.gpu, "another thread submitted that work"}});
}

void verdict::wrong_stream() {
  const work_tally& missed = inside_.missed;
  if (missed.count() == 0) return;
  const bool covers_nothing = missed.count() == inside_.submitted.count();
  const bool about_its_copies =
      (said_.copy || !said_.gpu) && !said_.total && missed.kernels == inside_.submitted.kernels;
  const bool cut_short = share(inside_.overhang) >= noticeable;
  const bool lacks_subject = missed.kernels > 0 ? !about_its_copies : said_.total || said_.copy;
  const bool hides_error = share(missed.time()) > 0.9 && !cut_short && share(missed.time()) < 1.1;
  const bool matters =
      covers_nothing ? !hides_error
                     : lacks_subject && (cut_short || missed.kernels == inside_.submitted.kernels);
  add("wrong-stream", cause::missed_work, matters,
      text("The events do not wait for {}, on another stream, so {} of GPU work is not ordered "
           "between them. Record both events on the work's stream, or join the streams with {} "
           "before {}.",
           say_.work(missed), say_.time(missed.time()), say_.words.stream_join, say_.at_stop()),
      {{inside_.has_opaque_call, "some call may have ordered the streams unseen"}});
}

void verdict::earlier_work() {
  if (share(holds_.earlier_work) < noticeable) return;
  add("earlier-work", cause::earlier_work, share(holds_.earlier_work) >= misleading,
      text("It includes {} of waiting for {}, submitted before it started; the rest is {}. To "
           "leave that out, call {} before {}.",
           say_.time(holds_.earlier_work), say_.work(inside_.earlier),
           say_.time(inside_.net() - holds_.earlier_work), say_.device_wait(), say_.at_start()),
      {pipelined()});
}

}  // namespace kerntime
