// One rule for each kind of finding. A rule measures its cause, and the table says whether that
// misleads.

#include "audit/rules/verdict.hpp"

#include "audit/rules/table.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "cuda/cuda_errors.hpp"
#include "model/tracing_costs.hpp"
#include "stats/quantile.hpp"

namespace kerntime {
namespace {

constexpr double noticeable = 0.1;
constexpr double misleading = 0.2;
constexpr double nearly_all = 1 - misleading;
constexpr std::size_t most_lines_read_singly = 10;
constexpr nanos longest_tick = 10ms;

std::string unit_name(double nanoseconds) {
  if (nanoseconds >= 1e12) return "thousands of seconds";
  if (nanoseconds >= 1e9) return "seconds";
  if (nanoseconds >= 1e6) return "milliseconds";
  return nanoseconds >= 1e3 ? "microseconds" : "nanoseconds";
}

// A fact that makes a finding a note, in words that can follow "because".
struct allowance {
  bool holds;
  std::string_view reason;
};

class verdict {
 public:
  verdict(const timer_wording& say, const timer_case& evidence)
      : case_(evidence),
        found_(*evidence.found),
        inside_(evidence.shown),
        holds_(inside_.holds),
        said_(evidence.said),
        intent_(intent_of(evidence)),
        say_(say) {}

  void reach() {
    event_not_ready();
    failed_launch();
    if (inside_.failed_readings < inside_.laps) {
      found_.clock.events ? wrong_stream() : unwaited_work();
      earlier_work();
      one_time_cost();
      slow_first_repeat();
      page_migration();
      cpu_clock();
      wrong_unit();
      wrong_count();
      coarse_clock();
      holds_nothing();
      mostly_overhead();
      includes_host_work();
      holds_no_gpu_work();
      includes_transfers();
      unstable();
    }
    faster_than_memory();
    case_.result->headline = say_.headline();
  }

 private:
  double share(nanos part) const { return case_.share(part); }
  nanos slowest_launch() const { return case_.result->in_script ? 500us : 50us; }
  bool is_batched() const {
    return inside_.submissions >= 10 * std::max(inside_.waits, inside_.laps) ||
           inside_.submitted.kernels > 2 * inside_.submissions;
  }
  bool has(std::string_view kind) const {
    return std::ranges::count(case_.result->findings, kind, &finding::kind) > 0;
  }

  // Empty if the finding is wrong.
  std::string_view reason_for_note(cause found, std::initializer_list<allowance> allowances) const {
    if (case_.result->in_doubt) return "the pairing is in doubt";
    if (!misleads(intent_.of, found, share(inside_.overhang) > 1)) return intent_.evidence;
    if (found != cause::broken && found_.is_inferred() && case_.same_lines_are_printed)
      return "this reading is not printed, though another from the same lines is";
    if (found == cause::one_time_cost && found_.is_inferred() && case_.is_timed_again)
      return "this reading is not printed, and a later one of the same work is";
    if (found != cause::broken && found != cause::missed_work && found != cause::earlier_work &&
        found_.is_inferred() && case_.result->start.function.empty() &&
        (case_.result->in_script || found_.clock.events))
      return "the timer may be some library's own";
    const auto* allowed = std::ranges::find_if(allowances, &allowance::holds);
    return allowed != allowances.end() ? allowed->reason : "";
  }

  void add(const char* kind, cause found, bool matters, std::string message,
           std::initializer_list<allowance> allowances = {}) {
    const std::string_view reason = matters ? reason_for_note(found, allowances) : "";
    if (!reason.empty()) message += text(" This is only a note, because {}.", reason);
    const severity level = matters && reason.empty() ? severity::wrong : severity::note;
    std::vector<finding>& all = case_.result->findings;
    all.insert(std::ranges::upper_bound(all, level, {}, &finding::level),
               {kind, level, std::move(message)});
  }

  void note(const char* kind, std::string message) {
    case_.result->findings.push_back({kind, severity::note, std::move(message)});
  }

  void event_not_ready() {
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

  void failed_launch() {
    const bool crashed = is_device_fault(inside_.failure);
    if (inside_.failed_launches == 0 && !crashed) return;
    add("failed-launch", cause::broken, true,
        crashed ? text("A kernel crashed ({}), so the reading is not the time of its work. Check "
                       "each call's result; compute-sanitizer can find the cause.",
                       cuda_error_text(inside_.failure))
                : text("{} failed ({}), so the kernel never ran and none of its time is in the "
                       "reading. Check cudaGetLastError() after each launch.",
                       counted(case_.all.failed_launches + case_.unmatched.failed_launches,
                               "launch", "launches"),
                       cuda_error_text(inside_.failure)));
  }

  // In a steady loop each lap may wait for the last one's work and leave as much of its own.
  allowance pipelined() const {
    return {inside_.laps >= 3 && inside_.missed.count() > 0 &&
                ratio(inside_.earlier.time(), inside_.missed.time()) > 0.6,
            "each step waits for about as much work as it leaves"};
  }

  void unwaited_work() {
    const work_tally& missed = inside_.missed;
    if (missed.count() == 0) return;
    // What one step of a long loop leaves is done while the host prepares the next.
    const bool is_of_many_steps = inside_.laps >= 100 && found_.how.of != statistic::single &&
                                  missed.kernels >= 3 * inside_.laps && !said_.gpu;
    const bool cut_short =
        inside_.has_unfinished_work ||
        (share(inside_.overhang) >= (is_of_many_steps ? misleading : noticeable) &&
         inside_.overhang >= missed.time() / 100);
    // The work may have ended in time by luck, and the reading still be nothing like its length.
    const bool lucky = missed.kernels > 0 && 2 * missed.kernel_time > inside_.submitted.time();
    const bool long_host_work =
        share(holds_.host) >= 0.5 && holds_.host > slowest_launch() * missed.count();
    // Where the GPU keeps up with a long loop, a wait would not change the loop's time.
    const bool kept_up =
        !cut_short && case_.printed_divisor <= inside_.laps &&
        (is_of_many_steps || (is_batched() && missed.count() >= 100 * inside_.laps));
    const bool unlike = lucky && share(inside_.submitted.time()) < 0.8 &&
                        (kept_up ? said_.kernel : said_.gpu || !long_host_work);
    // Leaving a memset or a small copy behind does not spoil a timer that is about something else.
    const bool incidental = missed.kernels == 0 && (inside_.submitted.kernels > 0 || said_.host) &&
                            !said_.total && !said_.copy;
    if (!cut_short && !lucky) return;

    std::string effect = "so the timer saw only the launch";
    // A full queue holds launches back, so the reading can be most of the work's time.
    const bool missed_a_tail = inside_.overhang > 0ns && share(inside_.submitted.time()) >= 0.8;
    const bool saw_more = long_host_work || share(holds_.one_time) >= 0.5 ||
                          inside_.overhang < inside_.submitted.time() * 9 / 10;
    if ((cut_short || missed_a_tail) && saw_more)
      effect = text("so the timer missed {} of GPU work",
                    say_.time(std::min(missed.time(), inside_.overhang)));
    if (!cut_short && !missed_a_tail && long_host_work)
      effect = "so it is luck that it ended before the timer did";
    if (kept_up && !missed_a_tail)
      effect = "though the GPU kept up with the launches, which are what the timer saw";
    if (inside_.has_unfinished_work)
      effect = "and the GPU was still at work when the program ended";
    add("unwaited-work", cause::missed_work, cut_short || unlike,
        text("Nothing waited for {}, {}. To include it, call {} before {}.", say_.work(missed),
             effect, say_.device_wait(), say_.at_stop()),
        {pipelined(),
         {incidental, "the timer is not about that copy"},
         {inside_.missed_by_live_thread && !said_.gpu, "another thread submitted that work"}});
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
    const bool matters =
        covers_nothing
            ? !hides_error
            : lacks_subject && (cut_short || missed.kernels == inside_.submitted.kernels);
    add("wrong-stream", cause::missed_work, matters,
        text("The events do not wait for {}, on another stream, so {} of GPU work is not ordered "
             "between them. Record both events on the work's stream, or join the streams with {} "
             "before {}.",
             say_.work(missed), say_.time(missed.time()), say_.words.stream_join, say_.at_stop()),
        {{inside_.has_opaque_call, "some call may have ordered the streams unseen"}});
  }

  void earlier_work() {
    if (share(holds_.earlier_work) < noticeable || inside_.earlier.count() == 0) return;
    add("earlier-work", cause::earlier_work, share(holds_.earlier_work) >= misleading,
        text("It includes {} of waiting for {}, submitted before it started; the rest is {}. To "
             "leave that out, call {} before {}.",
             say_.time(holds_.earlier_work), say_.work(inside_.earlier),
             say_.time(inside_.net() - holds_.earlier_work), say_.device_wait(), say_.at_start()),
        {pipelined()});
  }

  // Each printed figure is read by itself, so a cost that falls in one is set against that. A loop
  // does its new work in its first line, but a sweep may in any.
  const contents& figure_with_one_time_cost() const {
    if (case_.rows.empty()) return inside_;
    const contents& worst = *std::ranges::max_element(
        std::span(case_.rows).first(case_.result->sweep.empty() ? 1 : case_.rows.size()), {},
        [](const contents& row) { return ratio(row.holds.one_time, row.net()); });
    const bool is_summed_up_too = found_.how.of == statistic::mean && found_.how.begin == 0 &&
                                  found_.rows[0].of == statistic::single;
    const bool is_spread = is_summed_up_too || 2 * worst.holds.one_time <= holds_.one_time;
    return worst.holds.one_time == 0ns || (is_spread && share(holds_.one_time) >= misleading)
               ? inside_
               : worst;
  }

  std::string one_time_message(const contents& figure) const {
    const nanos cost = figure.holds.one_time, rest = figure.net() - cost;
    const bool compiles = figure.compiling > cost / 2;
    const bool startup = figure.laps_with_startup > 0 && !compiles;
    const std::string what =
        text("{}{} of {}, which happens only once", compiles ? "up to " : "", duration_text(cost),
             compiles  ? "compiling or starting a library"
             : startup ? "starting CUDA"
                       : "first-launch loading");
    std::string message = text("It includes {}; the rest is {}.", what, duration_text(rest));
    if (&figure != &inside_) {
      const auto number = static_cast<std::size_t>(&figure - case_.rows.data());
      const printed_row& row = found_.rows[number];
      message = text(
          "{} of its {} printed lines includes {}; without that, it would give {}.",
          number == 0 ? "The first" : text("Number {}", number + 1), count_text(found_.rows.size()),
          what,
          duration_text(per(rest, (row.of == statistic::sum ? 1 : figure.laps) * row.repeats)));
    } else if (case_.printed_divisor > 1) {
      message = text("Its {} repeats include {}; without that, each takes {}.",
                     count_text(case_.printed_divisor), what, say_.time(rest));
    }
    message += startup && inside_.submitted.kernels == 0 && !case_.result->in_script
                   ? text(" Call cudaFree(0) before {}.", say_.at_start())
                   : text(" Run the work once, and wait for it, before {}.", say_.at_start());
    if (!compiles && !startup && !case_.result->in_script && holds_.one_time > 1s)
      message +=
          " Loading this slow suggests that the driver is compiling PTX: build for this GPU, with "
          "-arch=native.";
    return message;
  }

  bool is_in_first_lap() const { return 2 * case_.laps[0].one_time > holds_.one_time; }

  void one_time_cost() {
    const contents& figure = figure_with_one_time_cost();
    const double part = ratio(figure.holds.one_time, figure.net());
    if (part < noticeable || has("failed-launch")) return;
    const bool startup = figure.laps_with_startup > 0, is_first = &figure == case_.rows.data();
    const bool claims_work = said_.gpu || said_.copy || said_.allocation ||
                             (said_.averaged && figure.compiling > 0ns) ||
                             (said_.names_something && !said_.host && part >= 0.8);
    // Tracing's part in loading a small kernel is large, and is only estimated.
    const nanos doubt = std::min(scaled(figure.holds.recorder, tracing_costs::doubt_of_loading),
                                 figure.holds.one_time);
    const bool may_be_tracing =
        !startup && figure.compiling == 0ns &&
        ratio(figure.holds.launch, figure.net() - figure.holds.one_time) < 0.5 &&
        ratio(figure.holds.one_time - doubt, figure.net() - doubt) < misleading;
    // Mending only the lesser fault of a wrong timer would hardly change its reading.
    const bool is_main_fault =
        case_.result->is_wrong() && figure.holds.one_time > figure.overhang && part >= 0.5;
    add("one-time-cost", cause::one_time_cost, part >= misleading, one_time_message(figure),
        {{said_.first_run, "its label says that this is a first run"},
         {is_first && numbers_its_repeats(case_), "that line is numbered as the first"},
         {said_.total && !said_.gpu && !is_main_fault, "its label says that this is a total"},
         {inside_.submitted.count() == 0 && !claims_work, "it is not about the GPU"},
         {is_first && found_.rows.size() > most_lines_read_singly && !is_main_fault &&
              case_.result->sweep.empty(),
          "the many later readings are printed too, and the first stands out"},
         {found_.is_inferred() && case_.laps.size() >= 3 && is_in_first_lap(),
          "it falls in the first reading, and kerntime cannot tell whether that one is used"},
         {startup && case_.precedes_far_more_work && !said_.kernel && !said_.copy &&
              !said_.allocation,
          "it seems to be a warm-up"},
         {may_be_tracing,
          "tracing slows loading, so kerntime cannot tell whether it matters untraced"}});
  }

  // A script's libraries import and set up much at their first use, and no CUDA call shows that.
  void slow_first_repeat() {
    const u64 repeats = case_.printed_divisor;
    const nanos pause = std::min(inside_.longest_pause, holds_.host);
    if (!case_.result->in_script || inside_.laps != 1 || repeats < 10 ||
        share(pause) < misleading ||
        inside_.submissions_before_pause * repeats > inside_.submissions ||
        case_.result->is_wrong())
      return;
    std::erase_if(case_.result->findings, [](auto& one) { return one.kind == "one-time-cost"; });
    add("one-time-cost", cause::one_time_cost, true,
        text("The first of its {} repeats spent {} in host code, and the others did not; without "
             "that, each takes {}. Run the work once, and wait for it, before {}.",
             count_text(repeats), duration_text(pause),
             say_.time(inside_.net() - holds_.one_time - pause), say_.at_start()),
        {{said_.first_run, "its label says that this is a first run"}});
  }

  void page_migration() {
    if (share(inside_.page_faults) < noticeable) return;
    add("page-migration", cause::one_time_cost,
        share(inside_.page_faults) >= 1.5 * misleading && inside_.missed.count() == 0,
        text("For at least {} of it, managed memory was being fetched on demand; the rest is at "
             "most {}. Call cudaMemPrefetchAsync, and wait for it, before {}.",
             say_.time(inside_.page_faults),
             say_.time(std::max(inside_.net() - inside_.page_faults, 0ns)), say_.at_start()),
        {{said_.first_run || said_.migration || said_.copy || (said_.total && !said_.kernel),
          "its label allows for that"},
         {inside_.submitted.kernels == 0 && !said_.host, "it holds no kernel"}});
  }

  void cpu_clock() {
    if (!found_.clock.counts_cpu_time()) return;
    const double factor = ratio(inside_.reading, inside_.elapsed);
    const bool differs = std::abs(factor - 1) >= misleading &&
                         abs(inside_.reading - inside_.elapsed) > 200us * inside_.laps;
    const std::string fix =
        text("Use {}{}.", say_.words.wall_clock,
             case_.result->in_script ? "" : ", or clock_gettime(CLOCK_MONOTONIC)");
    if (!differs)
      return note("cpu-clock",
                  "This clock counts CPU time. That equals elapsed time only while the program "
                  "keeps exactly one core busy, as it did here. " +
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
    // A thread that ran at all may be charged for a whole tick of the scheduler.
    const bool may_be_tracing = case_.traces_cuda && factor > 1 && factor < 2 &&
                                inside_.reading - inside_.elapsed < longest_tick + 2ms;
    add("cpu-clock", cause::broken, true,
        text("This clock counts CPU time, which {}: it read {} while {} passed. {}",
             factor > 1 ? "adds up over threads" : "stands still while the thread is not running",
             say_.time(inside_.reading), say_.time(inside_.elapsed), fix),
        {{on_purpose, "it seems meant to give CPU time"},
         {preempted, "other processes took that time"},
         {may_be_tracing, "kerntime's own thread may have used that time"}});
  }

  void wrong_unit() {
    const printed_number& number = found_.number;
    if (number.unit_ns == 0 || number.unit_ns == found_.how.unit_ns ||
        std::ranges::count(number.units_nearby, found_.how.unit_ns) > 0)
      return;
    const double factor = number.unit_ns / found_.how.unit_ns;
    // Too small a figure could be the mean of a loop that makes no CUDA calls, and so cannot be
    // seen.
    const bool could_be_mean = factor < 1 && inside_.submissions == 0 &&
                               !found_.laps[0].slept_rarely && !case_.same_unit_is_wrong_elsewhere;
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
    add("wrong-unit", cause::broken, !could_be_mean, std::move(message));
  }

  void wrong_count() {
    if (!case_.is_one_repeat) return;
    add("wrong-count", cause::broken, true,
        text("Its start is read again in each repeat, so it holds only the last, but the printed "
             "number is divided by {}. Read the start once, before the loop.",
             count_text(found_.how.repeats)));
  }

  void coarse_clock() {
    if (found_.clock.events || found_.clock.counts_cpu_time()) return coarse_printing();
    const nanos tick = found_.clock.resolution();
    if (tick <= 1us || per(inside_.elapsed, inside_.laps) > 5 * tick) return coarse_printing();
    const bool off = std::abs(ratio(inside_.reading, inside_.elapsed) - 1) >= misleading ||
                     per(inside_.elapsed, inside_.laps) < 2 * tick;
    add("too-short", cause::too_short, off && !found_.is_inferred(),
        text("This clock moves in steps of {}: it read {} while {} passed. Use "
             "std::chrono::steady_clock.",
             duration_text(tick), say_.time(inside_.reading), say_.time(inside_.elapsed)));
  }

  void coarse_printing() {
    if (found_.is_inferred() || found_.numbers_printed > 1 || !case_.is_divided_as_printed())
      return;
    const double printed = found_.number.value * found_.how.unit_ns;
    const double reading = as_double(inside_.reading) / static_cast<double>(case_.printed_divisor);
    if (reading <= 0 || std::abs(printed - reading) < 1.5 * misleading * reading ||
        found_.how.of > statistic::mean)
      return;
    const bool about_gpu = inside_.submitted.kernels > 0 && inside_.missed.count() == 0;
    add("too-short", cause::too_short, about_gpu && share(inside_.submitted.time()) > 0.5,
        text("The reading of {} is printed as {}, because it is cut to whole steps. Keep it as a "
             "floating-point number, and print more digits or a smaller unit.",
             say_.time(inside_.reading), found_.number.digits));
  }

  // Tracing slows a first read of the clock, so a small true time cannot be told from none.
  void holds_nothing() {
    const nanos reads_alone = case_.result->in_script ? 3us : 1us;
    if (found_.is_inferred() || inside_.laps > 1 || inside_.submissions > 0 || said_.overhead ||
        inside_.elapsed > reads_alone)
      return;
    note("too-short",
         text("It holds little or nothing but its two reads of the clock. If it should hold more, "
              "check that the work runs{}. Otherwise, time many repeats.",
              case_.result->in_script ? "" : ": a compiler removes work whose result is not used"));
  }

  void mostly_overhead() {
    const work_tally& gpu = inside_.submitted;
    if (gpu.kernels == 0 || inside_.missed.count() > 0 || has("too-short") || has("failed-launch"))
      return;
    const nanos overhead = holds_.launch + (is_host_time_launching() ? holds_.host : 0ns);
    if (share(overhead) < 0.5 || share(holds_.kernels + holds_.copies) > 0.4) return;
    const bool batched = is_batched();
    const bool is_of_a_long_run =
        gpu.kernels >= 10 * std::max(case_.printed_divisor, inside_.laps) && !said_.very_kernel;
    const bool is_for_each_kernel = said_.very_kernel && case_.printed_divisor >= gpu.kernels;
    const bool idles = found_.clock.events && holds_.host > holds_.launch;
    std::string_view fix =
        "Time many launches with one wait at the end, or give the kernel more work.";
    if (idles)
      fix =
          "The GPU is idle while the host prepares the launch: queue other work before the first "
          "event, or time many launches at once.";
    if (batched)
      fix =
          "The GPU runs these kernels faster than the host can launch them: replay them as a CUDA "
          "graph.";
    add("too-short", cause::too_short, true,
        text("{} of it is the cost of launching and waiting, not the kernel. {}",
             say_.time(overhead), fix),
        {{said_.overhead || (said_.latency && !idles) || (said_.total && !said_.kernel),
          "its label allows for that"},
         {inside_.waits >= 10 && !said_.gpu && !said_.time, "it seems meant to time round trips"},
         {(batched && !is_for_each_kernel) || is_of_a_long_run,
          "the program runs at that rate too"},
         {gpu.copies > 0, "it holds copies too"}});
  }

  // A little host work for each launch is part of launching, as under an interpreter.
  bool is_host_time_launching() const {
    const nanos usual = found_.clock.events ? 100us : 30us;
    const bool is_cold = case_.result->in_script && inside_.submissions == inside_.laps &&
                         inside_.submitted.copies == 0;
    return holds_.host < (is_cold ? slowest_launch() : usual) * inside_.submissions;
  }

  void includes_host_work() {
    const nanos host = is_host_time_launching() ? 0ns : holds_.host - holds_.mpi;
    const bool claims_kernel = said_.very_kernel && inside_.submitted.kernels > 0;
    const bool idles = found_.clock.events && inside_.submitted.kernels > 0;
    const bool claims_work = (said_.gpu || said_.copy) && inside_.submitted.count() > 0 &&
                             holds_.allocation + host > slowest_launch() * inside_.submissions;
    if (!(claims_kernel || idles || claims_work) || inside_.missed.count() > 0 ||
        share(holds_.allocation + host) < 0.5 || has("too-short") || has("one-time-cost"))
      return;
    // The GPU's time may fairly be end to end, and a script's libraries spend much on the host.
    const bool is_hardly_gpu = said_.gpu && inside_.submitted.kernels > 0 &&
                               !case_.result->in_script && share(host) >= nearly_all;
    const bool is_hardly_copy = said_.copy && inside_.submitted.kernels == 0 &&
                                share(holds_.allocation + host) >= nearly_all;
    const bool matters = claims_kernel || is_hardly_gpu || is_hardly_copy;
    const char* claim = claims_kernel ? "a kernel's" : said_.copy ? "a copy's" : "the GPU's";
    add("includes-host-work", cause::other_work, matters,
        text("{} {} of it is {}. {}",
             idles && !matters ? "Events count the time that the GPU stands idle, and"
                               : text("Its label claims {} time, but", claim),
             say_.time(std::max(holds_.allocation, host)),
             holds_.allocation > host ? "allocating or freeing memory" : "host code",
             matters ? text("Move that before {}.", say_.at_start())
             : idles ? text("Move that before {}, or time many launches at once.", say_.at_start())
                     : "That is fair only for an end-to-end figure."),
        {{said_.total || said_.allocation || said_.host, "its label allows for that"}});
  }

  // A thread that never blocked cannot have left the work to another thread or process.
  void holds_no_gpu_work() {
    const lap& first = found_.laps[0];
    if (!said_.gpu || said_.host || said_.names_something || !case_.traces_cuda ||
        inside_.submissions + inside_.waits > 0 || share(holds_.host) < nearly_all || first.slept ||
        !first.sleeps_known || has("too-short"))
      return;
    add("includes-host-work", cause::other_work, true,
        "Its label claims the GPU's time, but it holds only host code. Check that the label and "
        "the timed code belong together.");
  }

  void includes_transfers() {
    if (inside_.submitted.kernels == 0 || inside_.submitted.copies == 0 ||
        inside_.missed.copies > 0 || share(holds_.copies) < noticeable)
      return;
    const bool claims_kernel_alone =
        (said_.very_kernel || (said_.computing && share(holds_.copies) >= nearly_all)) &&
        !said_.copy && !said_.total;
    add("includes-transfers", cause::other_work, claims_kernel_alone && share(holds_.copies) >= 0.5,
        text("Copies are {} of it ({}){} move the copies outside.",
             percent_text(std::min(share(holds_.copies), 1.0)), say_.time(holds_.copies),
             claims_kernel_alone
                 ? said_.very_kernel ? ", but its label claims a kernel's time. To time that,"
                                     : ", but its label claims the computing. To time that,"
                 : ". That is fair for an end-to-end figure; for the kernels alone,"));
  }

  // A wrong reading explains such a rate by itself.
  void faster_than_memory() {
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

  void unstable() {
    const auto& laps = case_.laps;
    // Laps that do different work, as over a range of sizes, are meant to differ.
    if (laps.size() < 3 || !case_.result->sweep.empty() || has("too-short") ||
        case_.all.has_unfinished_work || case_.is_benchmarkers ||
        std::ranges::any_of(laps, [&](auto& one) { return one.work_items != laps[0].work_items; }))
      return;
    std::vector<nanos> readings, gpu_times;
    for (const lap_figures& one : laps) {
      readings.push_back(one.reading);
      gpu_times.push_back(one.gpu_time);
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

    const bool has_gpu_work = laps[0].work_items > 0;
    const bool is_one_time = 2 * laps[0].one_time > laps[0].reading - median;
    std::string why =
        "kerntime cannot see whether the host does the same work each time. If it does, report "
        "the median of many runs.";
    if (has_gpu_work)
      why =
          "The GPU's work is steady, so it is launching and waiting that vary. Time more work at "
          "once.";
    if (2 * spread(gpu_times) > scatter)
      why =
          "The GPU's work itself varies: its input or the GPU's clock changes. Report the median, "
          "for each input.";
    if (slow_first && laps[0].reading == std::ranges::max(readings) &&
        (has_gpu_work || is_one_time))
      why = text("The first is slow{}. Leave it out.",
                 is_one_time ? " because of one-time costs" : "");
    const auto [least, most] = std::ranges::minmax(readings);
    const std::string repeats = found_.how.repeats > 1 && case_.is_divided_as_printed()
                                    ? text(", each of {} repeats,", count_text(found_.how.repeats))
                                    : "";
    note("unstable", text("Its {} readings{} run from {} to {}, with a median of {}. {}",
                          count_text(laps.size()), repeats, duration_text(least),
                          duration_text(most), duration_text(median), why));
  }

  const timer_case& case_;
  const found_timer& found_;
  const contents& inside_;
  const holdings& holds_;
  const label& said_;
  intent intent_;
  const timer_wording& say_;
};

}  // namespace

void judge(const timer_wording& say, const timer_case& evidence) { verdict(say, evidence).reach(); }

}  // namespace kerntime
