// One rule for each kind of finding. Shares are of the reading less the recorder's part, so that no
// verdict is an effect of tracing. A false alarm costs more than a miss: where the label or the
// program's shape shows that it measures what it means to, a finding is a note.

#include "audit/rules/verdict.hpp"

#include "audit/rules/wording.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "cuda/cuda_errors.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr double noticeable = 0.1;
constexpr double misleading = 0.2;

std::string unit_name(double nanoseconds) {
  if (nanoseconds >= 1e9) return "seconds";
  if (nanoseconds >= 1e6) return "milliseconds";
  return nanoseconds >= 1e3 ? "microseconds" : "nanoseconds";
}

class verdict {
 public:
  verdict(const run_facts& run, const timer_case& evidence)
      : case_(evidence),
        found_(*evidence.found),
        inside_(evidence.shown),
        holds_(inside_.holds),
        said_(evidence.said),
        say_(run, evidence) {}

  void reach() {
    case_.result->headline = say_.headline();
    event_not_ready();
    failed_launch();
    if (inside_.failed_readings < inside_.laps) {
      found_.clock.events ? wrong_stream() : unwaited_work();
      earlier_work();
      one_time_cost();
      page_migration();
      cpu_clock();
      wrong_unit();
      coarse_clock();
      mostly_overhead();
      includes_transfers();
      unstable();
    }
    std::ranges::stable_sort(case_.result->findings, {}, &finding::level);
  }

 private:
  double share(nanos part) const { return ratio(part, inside_.net()); }
  bool has(std::string_view kind) const {
    return std::ranges::count(case_.result->findings, kind, &finding::kind) > 0;
  }

  bool is_plainly_not_a_benchmark() const {
    return said_.setup || said_.whole_program || (case_.spans_program && !said_.gpu && !said_.copy);
  }

  // In a script or a stripped program, event pairs that print nothing are mostly some library's.
  bool may_be_about_more() const {
    return is_plainly_not_a_benchmark() ||
           (found_.is_inferred() &&
            (case_.result->in_script ||
             (found_.clock.events && case_.result->start.function.empty())));
  }

  void add(const char* kind, bool misleads, std::string message) {
    case_.result->findings.push_back(
        {kind, misleads && !found_.in_doubt ? severity::wrong : severity::note,
         std::move(message)});
  }

  void event_not_ready() {
    if (inside_.failed_readings == 0 || is_device_fault(inside_.failure)) return;
    const std::string how_often =
        inside_.laps > 1
            ? text(" {} times in {}", count_text(inside_.failed_readings), count_text(inside_.laps))
            : "";
    add("event-not-ready", true,
        text("cudaEventElapsedTime failed{} ({}) and left its result unset, but the program went "
             "on. {}",
             how_often, cuda_error_text(inside_.failure),
             inside_.failure == status_not_ready
                 ? "Call cudaEventSynchronize on the stop event first."
                 : "Record both events first, and create them without cudaEventDisableTiming."));
  }

  void failed_launch() {
    const bool crashed = is_device_fault(inside_.failure);
    if (inside_.failed_launches == 0 && !crashed) return;
    add("failed-launch", !said_.whole_program,
        crashed ? text("A kernel crashed ({}), so the reading is not the time of its work. Check "
                       "each call's result; compute-sanitizer can find the cause.",
                       cuda_error_text(inside_.failure))
                : text("{} failed ({}), so the kernel never ran and none of its time is in the "
                       "reading. Check cudaGetLastError() after each launch.",
                       counted(inside_.failed_launches, "launch", "launches"),
                       cuda_error_text(inside_.failure)));
  }

  // In a steady loop each lap may wait for the last one's work and leave as much of its own.
  bool is_pipelined() const {
    return inside_.laps >= 3 && inside_.missed.count() > 0 &&
           ratio(inside_.earlier.time(), inside_.missed.time()) > 0.6;
  }

  bool measures_the_host_on_purpose() const {
    const bool mostly_host = share(holds_.host) > 0.8;
    return said_.launch || (said_.host && mostly_host && !said_.kernel) ||
           (case_.same_work_is_timed_soundly && (!said_.gpu || said_.host) && !said_.copy);
  }

  void unwaited_work() {
    const work_tally& missed = inside_.missed;
    if (missed.count() == 0) return;
    const bool cut_short =
        share(inside_.overhang) >= noticeable && inside_.overhang >= missed.time() / 100;
    // The work may have ended in time by luck, and the reading still be nothing like its length.
    const bool lucky = missed.kernels > 0 && 2 * missed.kernel_time > inside_.submitted.time();
    const bool long_host_work = share(holds_.host) >= 0.5 && holds_.host > 50us * missed.count();
    const bool unlike =
        lucky && share(inside_.submitted.time()) < 0.8 && (said_.gpu || !long_host_work);
    // Leaving a memset or a small copy behind does not spoil a timer that is about something else.
    const bool incidental = missed.kernels == 0 && (inside_.submitted.kernels > 0 || said_.host) &&
                            !said_.total && !said_.copy;
    if (!cut_short && !lucky) return;

    const bool excused = measures_the_host_on_purpose() || is_plainly_not_a_benchmark() ||
                         is_pipelined() || incidental || (inside_.has_opaque_call && !cut_short) ||
                         (inside_.missed_by_live_thread && !said_.gpu);
    std::string effect = "so the timer saw only the launch";
    if (missed.count() < inside_.submitted.count() || share(holds_.kernels) > 0.5)
      effect = text("so the timer missed {} of GPU work",
                    say_.time(std::min(missed.time(), std::max(inside_.overhang,
                                                               missed.time() - holds_.kernels))));
    if (!cut_short && long_host_work) effect = "so it is luck that it ended before the timer did";
    std::string fix = text("Call {} before {}, or use events.", say_.device_wait(), say_.at_stop());
    if (excused)
      fix = text("To include it, call {} before {}.", say_.device_wait(), say_.at_stop());
    add("unwaited-work", (cut_short || unlike) && !excused,
        text("Nothing waited for {}, {}. {}", say_.work(missed), effect, fix));
  }

  void wrong_stream() {
    const work_tally& missed = inside_.missed;
    if (missed.count() == 0) return;
    const bool covers_nothing = missed.count() == inside_.submitted.count();
    const bool covers_copies = missed.copies < inside_.submitted.copies;

    const bool about_its_copies = covers_copies && (said_.copy || !said_.gpu) && !said_.total &&
                                  missed.kernels == inside_.submitted.kernels;
    const bool cut_short = share(inside_.overhang) >= noticeable;
    const bool lacks_subject = missed.kernels > 0 ? !about_its_copies : said_.total || said_.copy;
    const bool hides_error = share(missed.time()) > 0.9 && !cut_short && share(missed.time()) < 1.1;
    const bool misleads =
        covers_nothing
            ? !hides_error
            : lacks_subject && (cut_short || missed.kernels == inside_.submitted.kernels);
    add("wrong-stream",
        misleads && !inside_.has_opaque_call && !is_plainly_not_a_benchmark() && !said_.launch,
        text("The events do not wait for {}, on another stream, so {} of GPU work is not ordered "
             "between them. Record both events on the work's stream, or join the streams with "
             "cudaStreamWaitEvent before {}.",
             say_.work(missed), say_.time(missed.time()), say_.at_stop()));
  }

  void earlier_work() {
    if (share(holds_.earlier_work) < noticeable || inside_.earlier.count() == 0) return;
    // Started just after a launch and stopped after a wait, it reads about what that work took.
    const bool times_the_wait =
        inside_.submissions == 0 && !said_.host && !said_.copy && (inside_.waits > 0 || said_.gpu);
    const bool names_it = said_.waiting || (said_.kernel && inside_.submitted.kernels == 0) ||
                          (said_.total && inside_.submitted.kernels == 0);
    const bool excused =
        times_the_wait || names_it || is_pipelined() || is_plainly_not_a_benchmark();
    add("earlier-work", share(holds_.earlier_work) >= misleading && !excused,
        text("It includes {} of waiting for {}, submitted before it started; the rest is {}. {} {} "
             "before {}.",
             say_.time(holds_.earlier_work), say_.work(inside_.earlier),
             say_.time(inside_.net() - holds_.earlier_work),
             excused ? "To leave that out, call" : "Call", say_.device_wait(), say_.at_start()));
  }

  void one_time_cost() {
    if (share(holds_.one_time) < noticeable) return;
    const bool startup = inside_.laps_with_startup > 0;
    const bool warms_up = startup && case_.holds_little_of_the_work && !said_.kernel &&
                          !said_.copy && !said_.allocation;
    const bool has_subject =
        inside_.submitted.count() > 0 || said_.gpu || said_.copy || said_.allocation;
    // Where each lap is printed, the reader can see that the first one stands out.
    const bool stands_out =
        found_.numbers_printed >= 3 && 2 * inside_.laps_with_one_time_cost < inside_.laps;
    const bool excused = may_be_about_more() || (said_.total && !said_.gpu) || !has_subject ||
                         stands_out || warms_up;
    const std::string amount =
        inside_.laps > inside_.laps_with_one_time_cost || found_.how.repeats > 1
            ? text("{}, spread over its repeats,", duration_text(holds_.one_time))
            : say_.time(holds_.one_time);
    add("one-time-cost", share(holds_.one_time) >= misleading && !excused,
        text("It includes {} of {}, which happens only once; the rest is {}. {} before {}.", amount,
             startup ? "starting CUDA" : "first-launch loading",
             say_.time(inside_.net() - holds_.one_time),
             inside_.submitted.kernels > 0 ? "Run the work once, and wait for it,"
                                           : "Call cudaFree(0)",
             say_.at_start()));
  }

  void page_migration() {
    if (share(inside_.page_faults) < noticeable) return;
    const bool excused =
        may_be_about_more() || said_.migration || said_.copy || (said_.total && !said_.kernel) ||
        (inside_.submitted.kernels == 0 && !said_.host) || inside_.missed.count() > 0;
    add("page-migration", share(inside_.page_faults) >= 1.5 * misleading && !excused,
        text("For at least {} of it, managed memory was being fetched on demand; the rest is at "
             "most {}. Call cudaMemPrefetchAsync, and wait for it, before {}.",
             say_.time(inside_.page_faults),
             say_.time(std::max(inside_.net() - inside_.page_faults, 0ns)), say_.at_start()));
  }

  void cpu_clock() {
    if (!found_.clock.counts_cpu_time()) return;
    const double factor = ratio(inside_.reading, inside_.elapsed);
    const bool differs = std::abs(factor - 1) >= misleading &&
                         abs(inside_.reading - inside_.elapsed) > 200us * inside_.laps;
    const std::string fix = "Use std::chrono::steady_clock, or clock_gettime(CLOCK_MONOTONIC).";
    if (!differs)
      return add("cpu-clock", false,
                 "This clock counts CPU time. That equals elapsed time only while exactly one "
                 "thread is busy, as it was here. " +
                     fix);

    const bool says_cpu = said_.host && !said_.gpu;
    const bool asked_for =
        found_.clock.function != clock_function::clock && !said_.gpu && !said_.elapsed;
    const bool on_purpose = asked_for || said_.cpu_usage ||
                            (says_cpu && (case_.same_stretch_has_wall_timer ||
                                          (factor < 1 && inside_.submissions > 0))) ||
                            (case_.same_stretch_has_wall_timer && !said_.gpu && !said_.elapsed) ||
                            (found_.is_inferred() && inside_.submissions == 0);
    // A thread that never blocked lost its time to other processes, which is no fault of the timer.
    const bool preempted =
        factor < 1 && std::ranges::all_of(found_.laps, [](const lap& one) { return !one.slept; }) &&
        found_.laps[0].sleeps_known && inside_.submissions == 0;
    add("cpu-clock", !on_purpose && !preempted,
        text("This clock counts CPU time, which {}: it read {} while {} passed. {}",
             factor > 1 ? "adds up over threads" : "stands still while the thread is not running",
             say_.time(inside_.reading), say_.time(inside_.elapsed), fix));
  }

  void wrong_unit() {
    const printed_number& number = found_.number;
    if (number.unit_ns == 0 || number.unit_ns == found_.how.unit_ns ||
        std::ranges::count(number.units_nearby, found_.how.unit_ns) > 0)
      return;
    const double factor = number.unit_ns / found_.how.unit_ns;
    // Too small a figure could be the mean of a loop that makes no CUDA calls, and so cannot be
    // seen.
    const bool could_be_mean =
        factor < 1 && inside_.submissions == 0 && !found_.laps[0].slept_rarely;
    std::string message = text(
        "The number is in {}, not {}, so it says {} times too {}: the true reading is {}. Change "
        "the label, or {} by {}.",
        unit_name(found_.how.unit_ns), unit_name(number.unit_ns),
        three_digits(std::max(factor, 1 / factor)), factor > 1 ? "much" : "little",
        say_.time(inside_.reading), factor > 1 ? "divide" : "multiply",
        three_digits(std::max(factor, 1 / factor)));
    if (could_be_mean)
      message =
          text("This is right if it is the mean of {} repeats, which cannot be seen. If not: {}",
               three_digits(1 / factor), message);
    add("wrong-unit", !could_be_mean, std::move(message));
  }

  void coarse_clock() {
    if (found_.clock.events || found_.clock.counts_cpu_time()) return coarse_printing();
    const nanos tick = found_.clock.resolution();
    if (tick <= 1us || per(inside_.elapsed, inside_.laps) > 5 * tick) return coarse_printing();
    const bool off = std::abs(ratio(inside_.reading, inside_.elapsed) - 1) >= misleading ||
                     per(inside_.elapsed, inside_.laps) < 2 * tick;
    add("too-short", off && !found_.is_inferred() && !is_plainly_not_a_benchmark(),
        text("This clock moves in steps of {}: it read {} while {} passed. Use "
             "std::chrono::steady_clock.",
             duration_text(tick), say_.time(inside_.reading), say_.time(inside_.elapsed)));
  }

  void coarse_printing() {
    if (found_.is_inferred() || found_.numbers_printed > 1) return;
    const double printed = found_.number.value * found_.how.unit_ns;
    const double reading = as_double(inside_.reading) / static_cast<double>(case_.printed_divisor);
    if (reading <= 0 || std::abs(printed - reading) < 1.5 * misleading * reading ||
        found_.how.of > statistic::mean)
      return;
    const bool about_gpu = inside_.submitted.kernels > 0 && inside_.missed.count() == 0;
    add("too-short",
        about_gpu && !is_plainly_not_a_benchmark() && share(inside_.submitted.time()) > 0.5,
        text("The reading of {} is printed as {}, because it is cut to whole steps. Keep it as a "
             "floating-point number, and print more digits or a smaller unit.",
             say_.time(inside_.reading), found_.number.digits));
  }

  void mostly_overhead() {
    const work_tally& gpu = inside_.submitted;
    if (gpu.kernels == 0 || inside_.missed.count() > 0 || has("too-short")) return;
    // Under an interpreter, the host's time between launches is part of launching.
    const nanos overhead =
        holds_.launch + (holds_.host < 30us * inside_.submissions ? holds_.host : 0ns);
    if (share(overhead) < 0.5 || share(holds_.kernels + holds_.copies) > 0.4) return;
    const bool batched = inside_.submissions >= 10 * std::max(inside_.waits, inside_.laps) ||
                         gpu.kernels > 2 * inside_.submissions;
    // A loop of launches and waits that claims nothing is most likely about just that.
    const bool round_trips = inside_.waits >= 10 && !said_.gpu && !said_.time;
    const bool excused = may_be_about_more() || said_.latency || round_trips ||
                         (said_.total && !said_.kernel) || batched || gpu.copies > 0;
    add("too-short", !excused,
        text("{} of it is the cost of launching and waiting, not the kernel. {}",
             say_.time(overhead),
             batched
                 ? "The GPU runs these kernels faster than the host can launch them: replay them "
                   "as a CUDA graph."
                 : "Time many launches with one wait at the end, or give the kernel more work."));
  }

  void includes_transfers() {
    if (inside_.submitted.kernels == 0 || inside_.submitted.copies == 0 ||
        share(holds_.copies) < noticeable)
      return;
    add("includes-transfers", false,
        text("Copies are {} of it ({}). That is fair for an end-to-end figure; for the kernels "
             "alone, move the copies outside.",
             percent_text(std::min(share(holds_.copies), 1.0)), say_.time(holds_.copies)));
  }

  void unstable() {
    const auto& laps = case_.laps;
    // Laps that do different work, as over a range of sizes, are meant to differ.
    if (laps.size() < 3 ||
        std::ranges::any_of(laps, [&](auto& one) { return one.work_items != laps[0].work_items; }))
      return;
    std::vector<nanos> readings, kernel_times;
    for (const lap_figures& one : laps) {
      readings.push_back(one.reading);
      kernel_times.push_back(one.kernel_time);
    }
    const auto spread = [](std::span<nanos> samples) {
      return quantile(samples, 0.9) - quantile(samples, 0.1);
    };
    const nanos median = quantile(readings, 0.5);
    const nanos scatter = spread(readings);
    const bool slow_first =
        laps[0].reading > 2 * median && laps[0].reading - median > 2 * scatter - laps[0].reading;
    if (median < 10 * found_.clock.resolution() || median < 500ns ||
        (!slow_first && ratio(scatter, median) < 1.25 * misleading))
      return;

    std::string cause =
        "The host's own time varies, as it does when other processes or cold caches get in the "
        "way. Report the median of many runs.";
    if (laps[0].work_items > 0)
      cause =
          "The kernels are steady, so it is launching and waiting that vary. Time more work at "
          "once, or use events.";
    if (2 * spread(kernel_times) > scatter)
      cause =
          "The kernels themselves vary: their input or the GPU's clock changes. Report the median, "
          "for each input.";
    if (slow_first)
      cause =
          text("The first is slow{}. Leave it out.",
               2 * laps[0].one_time > laps[0].reading - median ? " because of one-time costs" : "");
    const auto [least, most] = std::ranges::minmax(readings);
    add("unstable", false,
        text("Its {} readings run from {} to {}, with a median of {}. {}", count_text(laps.size()),
             duration_text(least), duration_text(most), duration_text(median), cause));
  }

  const timer_case& case_;
  const found_timer& found_;
  const contents& inside_;
  const holdings& holds_;
  const label& said_;
  timer_wording say_;
};

}  // namespace

void judge(const run_facts& run, const timer_case& evidence) { verdict(run, evidence).reach(); }

}  // namespace kerntime
