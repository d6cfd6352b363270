// Readings that are too short or too unsteady to show the work.

#include "audit/rules/verdict.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "stats/quantile.hpp"

namespace kerntime {

void verdict::coarse_clock() {
  const nanos tick = found_.clock.resolution();
  if (tick <= 1us || per(inside_.elapsed, inside_.laps) > 5 * tick) return coarse_printing();
  const bool off = std::abs(ratio(inside_.reading, inside_.elapsed) - 1) >= misleading ||
                   per(inside_.elapsed, inside_.laps) < 2 * tick;
  add("too-short", cause::too_short, off && !found_.is_inferred(),
      text("This clock moves in steps of {}: it read {} while {} passed. Use "
           "std::chrono::steady_clock.",
           duration_text(tick), say_.time(inside_.reading), say_.time(inside_.elapsed)));
}

void verdict::coarse_printing() {
  if (found_.is_inferred() || found_.numbers_printed > 1 || !case_.is_divided_as_printed()) return;
  const double printed = found_.number.value * found_.how.unit_ns;
  const double reading = as_double(inside_.reading) / static_cast<double>(case_.printed_divisor);
  if (reading <= 0 || std::abs(printed - reading) < 1.5 * misleading * reading ||
      found_.how.of > statistic::mean)
    return;
  const bool about_gpu = inside_.submitted.kernels > 0 && inside_.missed.count() == 0;
  const double digits_off = std::abs(printed - reading) / (found_.number.step * found_.how.unit_ns);
  const bool shows_false_digits = (printed > 0 || said_.is_plainly_a_reading()) && digits_off > 10;
  const bool is_only_rounded = (found_.number.step < 1 || printed > reading) && digits_off <= 0.5;
  add("too-short", shows_false_digits ? cause::broken : cause::too_short,
      shows_false_digits || (about_gpu && share(inside_.submitted.time()) > 0.5),
      text("The reading of {} is printed as {}{} more digits or a smaller unit.",
           say_.time(inside_.reading), found_.number.digits,
           is_only_rounded ? ", which is too coarse to show it. Print"
                           : ", because its fraction is cut off. Keep it as a floating-point "
                             "number, and print"));
}

// Tracing slows a first read of the clock, so a small true time cannot be told from none.
void verdict::holds_nothing() {
  const nanos first_reads = case_.result->in_script ? 3us : 1us;
  if (found_.is_inferred() || inside_.submissions > 0 || said_.overhead || has("removed-work") ||
      inside_.elapsed > first_reads + first_reads / 4 * (inside_.laps - 1))
    return;
  note("too-short",
       text("It holds little or nothing but its two reads of the clock. If it should hold more, "
            "check that the work runs{}. Otherwise, time many repeats.",
            case_.result->in_script ? "" : ": a compiler removes work whose result is not used"));
}

void verdict::mostly_overhead() {
  const work_tally& gpu = inside_.submitted;
  if (gpu.kernels == 0 || inside_.missed.count() > 0 || has("too-short") || has("failed-launch"))
    return;
  const nanos overhead = holds_.launch + (is_host_time_launching() ? holds_.host : 0ns);
  if (share(overhead) < 0.5 || share(holds_.kernels + holds_.copies) > 0.4) return;
  const bool batched = inside_.submissions >= 10 * std::max(inside_.waits, inside_.laps) ||
                       gpu.kernels > 2 * inside_.submissions;
  const bool is_of_a_long_run =
      gpu.kernels >= 10 * std::max(case_.printed_divisor, inside_.laps) && !said_.very_kernel;
  const bool is_for_each_kernel =
      (said_.very_kernel || found_.clock.events) && case_.printed_divisor >= gpu.kernels;
  const bool ranks_kernels = found_.clock.events && case_.compares_kernels;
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
      text("{} of it is the cost of launching and waiting, not the kernel. {}", say_.time(overhead),
           fix),
      {{said_.overhead || (said_.latency && !idles) || (said_.total && !said_.kernel),
        "its label allows for that"},
       {inside_.waits >= 10 && !said_.gpu && !said_.time, "it seems meant to time round trips"},
       {((batched && !is_for_each_kernel) || is_of_a_long_run) && !ranks_kernels,
        "the program runs at that rate too"},
       {gpu.copies > 0, "it holds copies too"}});
}

void verdict::unstable() {
  const auto& laps = case_.laps;
  // Laps that do different work, as over a range of sizes, are meant to differ. A program that
  // prints their median has allowed for their spread.
  if (laps.size() < 3 || found_.how.of == statistic::median || !case_.result->sweep.empty() ||
      has("too-short") || case_.all.has_unfinished_work || case_.is_benchmarkers ||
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
  if (slow_first && laps[0].reading == std::ranges::max(readings) && (has_gpu_work || is_one_time))
    why =
        text("The first is slow{}. Leave it out.", is_one_time ? " because of one-time costs" : "");
  const auto [least, most] = std::ranges::minmax(readings);
  const std::string repeats = found_.how.repeats > 1 && case_.is_divided_as_printed()
                                  ? text(", each of {} repeats,", count_text(found_.how.repeats))
                                  : "";
  note("unstable",
       text("Its {} readings{} run from {} to {}, with a median of {}. {}", count_text(laps.size()),
            repeats, duration_text(least), duration_text(most), duration_text(median), why));
}

}  // namespace kerntime
