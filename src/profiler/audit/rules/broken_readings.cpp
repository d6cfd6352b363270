// Failed calls, and wrong clocks, units and counts.

#include "audit/rules/verdict.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "cuda/cuda_errors.hpp"

namespace kerntime {
namespace {

constexpr nanos longest_tick = 10ms;

std::string unit_name(double nanoseconds) {
  if (nanoseconds >= 1e9) return "seconds";
  if (nanoseconds >= 1e6) return "milliseconds";
  return nanoseconds >= 1e3 ? "microseconds" : "nanoseconds";
}

}  // namespace

void verdict::event_not_ready() {
  if (inside_.failed_readings == 0 && inside_.lucky_readings > 0) {
    return add("event-not-ready", cause::broken, true,
               text("Nothing waited for the stop event. It happened to be ready in this run, but "
                    "when it is not, cudaEventElapsedTime fails and leaves its result unset. "
                    "Call {} on it first.",
                    say_.words.event_wait));
  }
  if (inside_.failed_readings == 0 || is_device_fault(inside_.failure)) return;
  const std::string how_often =
      inside_.laps > 1
          ? text(" {} times in {}", count_text(inside_.failed_readings), count_text(inside_.laps))
          : "";
  add("event-not-ready", cause::broken, true,
      text("cudaEventElapsedTime failed{} ({}) and left its result unset. {}", how_often,
           cuda_error_text(inside_.failure),
           inside_.failure == status_not_ready
               ? text("Call {} on the stop event first.", say_.words.event_wait)
               : "Record both events first, and create them without cudaEventDisableTiming."));
}

void verdict::failed_launch() {
  const bool crashed = is_device_fault(inside_.failure);
  if (inside_.failed_launches == 0 && !crashed) return;
  add("failed-launch", cause::broken, true,
      crashed ? text("A kernel crashed ({}), so the reading is not the time of its work. Check "
                     "each call's result; compute-sanitizer can find the cause.",
                     cuda_error_text(inside_.failure))
              : text("{} failed ({}), so the kernel never ran and none of its time is in the "
                     "reading. Check cudaGetLastError() after each launch.",
                     counted(case_.all.failed_launches + case_.unmatched.failed_launches, "launch",
                             "launches"),
                     cuda_error_text(inside_.failure)));
}

bool verdict::means_cpu_time() const {
  if (said_.cpu_usage || (found_.is_inferred() && inside_.submissions == 0)) return true;
  if (said_.gpu) return false;
  if (case_.same_stretch_has_wall_timer) return said_.host || !said_.elapsed;
  const bool is_hosts_share =
      said_.host && inside_.submissions > 0 && inside_.reading < inside_.elapsed;
  // Only clock() has a name that hides what it counts.
  return is_hosts_share || (found_.clock.function != clock_function::clock && !said_.elapsed);
}

void verdict::cpu_clock() {
  if (!found_.clock.counts_cpu_time()) return;
  const double factor = ratio(inside_.reading, inside_.elapsed);
  const bool differs = std::abs(factor - 1) >= misleading &&
                       abs(inside_.reading - inside_.elapsed) > 200us * inside_.laps;
  const std::string fix =
      text("For elapsed time, use {}{}.", say_.words.wall_clock,
           case_.result->in_script ? "" : ", or clock_gettime(CLOCK_MONOTONIC)");
  if (!differs)
    return note("cpu-clock",
                "This clock counts CPU time, which equals elapsed time only while the program "
                "keeps exactly one core busy. Here the two were close. " +
                    fix);

  // A thread that never blocked lost its time to other processes, which is no fault of the timer.
  const bool preempted =
      factor < 1 && std::ranges::all_of(found_.laps, [](const lap& one) { return !one.slept; }) &&
      found_.laps[0].sleeps_known && inside_.submissions == 0;
  // A thread that ran at all may be charged for a whole tick of the scheduler.
  const bool may_be_tracing = case_.traces_cuda && factor > 1 && factor < 2 &&
                              inside_.reading - inside_.elapsed < longest_tick + 2ms;
  add("cpu-clock", cause::broken, true,
      text("This clock counts CPU time, which {}: it read {} while {} passed. {}",
           factor > 1 ? "adds up over threads" : "stands still while the thread is not running",
           say_.time(inside_.reading), say_.time(inside_.elapsed), fix),
      {{means_cpu_time(), "it seems meant to give CPU time"},
       {preempted, "other processes took that time"},
       {may_be_tracing, "kerntime's own thread may have used that time"}});
}

void verdict::wrong_unit() {
  const printed_number& number = found_.number;
  if (number.unit_ns == 0 || number.unit_ns == found_.how.unit_ns ||
      std::ranges::count(number.units_nearby, found_.how.unit_ns) > 0)
    return;
  const double factor = number.unit_ns / found_.how.unit_ns;
  // Too small a figure could be the mean of a loop that makes no CUDA calls, and so cannot be
  // seen.
  const bool could_be_mean = factor < 1 && inside_.submissions == 0 &&
                             (!found_.laps[0].slept_rarely || found_.how.unit_ns > 1e9) &&
                             !case_.same_unit_is_wrong_elsewhere;
  const std::string truth =
      found_.rows.size() > 1
          ? text("{} stands for {}", number.digits,
                 duration_text(nanos(std::llround(number.value * found_.how.unit_ns))))
          : "the true reading is " + say_.time(inside_.reading);
  const std::string fault = found_.how.unit_ns > 1e9
                                ? "The seconds are divided by 1,000"
                                : text("The number is in {}, not {}", unit_name(found_.how.unit_ns),
                                       unit_name(number.unit_ns));
  std::string message =
      text("{}, so it says {} times too {}: {}. Change the label, or {} by {}.", fault,
           three_digits(std::max(factor, 1 / factor)), factor > 1 ? "much" : "little", truth,
           factor > 1 ? "divide" : "multiply", three_digits(std::max(factor, 1 / factor)));
  if (could_be_mean)
    message =
        text("This is right if it is the mean of {} repeats, which cannot be seen. If not: {}",
             three_digits(1 / factor), message);
  add("wrong-unit", cause::broken, !could_be_mean, std::move(message));
}

void verdict::wrong_count() {
  const u64 launches = inside_.submitted.kernels / inside_.laps;
  if (case_.has_unknown_count && case_.result->sweep.empty() && launches > 0 &&
      case_.has_fewer_kernels_than_repeats())
    return note("wrong-count",
                text("The printed number is the reading in {0}, divided by {1}, but the timer "
                     "holds only {2}. That is right only if it is meant for one of {1} parts.",
                     unit_name(found_.how.unit_ns), count_text(found_.how.repeats),
                     counted(launches, "kernel")));
  if (!case_.is_one_repeat) return;
  add("wrong-count", cause::broken, true,
      text("Its start is read again in each repeat, so it holds only the last, but the printed "
           "number is divided by {}. Read the start once, before the loop.",
           count_text(found_.how.repeats)));
}

// With no statement between them, the reads measure the clock itself. A wrapper may hold the work.
void verdict::removed_work() {
  const timer& t = *case_.result;
  const auto is_statement_inside = [&](const quoted_line& line) {
    const std::string_view code = trimmed(line.code);
    return line.number > t.start.line && line.number < t.stop.line && !code.empty() &&
           !starts_with_any(code, {"//", "/*", "*"});
  };
  if (!case_.has_no_code_inside || std::ranges::none_of(t.source, is_statement_inside) ||
      said_.overhead || inside_.submissions > 0 || per(inside_.net(), inside_.laps) > 100us)
    return;
  add("removed-work", cause::broken, !found_.is_inferred(),
      "The compiled program has no code between its two reads of the clock. A compiler removes "
      "work whose result is not used: print that result, or check it.");
}

// A wrong reading explains such a rate by itself.
void verdict::faster_than_memory() {
  if (found_.printed_rate == 0 || case_.result->is_wrong() || case_.among_several_gpus ||
      inside_.submitted.count() == 0 || inside_.missed.count() > 0)
    return;
  // All of a GPU's L1 caches together give about ten times its memory's rate. A copy has only L2.
  const bool impossible =
      found_.printed_rate > (inside_.submitted.kernels > 0 ? 20 : 3) * found_.peak_rate;
  add("faster-than-memory", cause::broken, impossible,
      text("The program printed {} GB/s, but this GPU's memory peaks at {} GB/s{}",
           count_text(static_cast<u64>(std::llround(std::min(found_.printed_rate / 1e9, 1e18)))),
           count_text(static_cast<u64>(std::llround(found_.peak_rate / 1e9))),
           impossible ? ", and not even its caches give so much. Check the figure's unit, and "
                        "that the work moves the bytes that are counted."
                      : ". Either the data stays in the GPU's caches, or too many bytes are "
                        "counted. To measure the memory, use several times more data than the L2 "
                        "cache holds."));
}

}  // namespace kerntime
