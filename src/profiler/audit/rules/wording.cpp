#include "audit/rules/wording.hpp"

#include "base/format.hpp"
#include "base/units.hpp"
#include "cuda/cuda_errors.hpp"
#include "cuda/kernel_names.hpp"
#include "model/op_facts.hpp"

namespace kerntime {
namespace {

std::string factor_text(double factor) {
  return factor < 10 ? text("{:.1f}", factor) : count_text(static_cast<u64>(std::llround(factor)));
}

}  // namespace

std::string compared(nanos reading, nanos truth) {
  if (reading <= 0ns || truth <= 0ns) return "";
  const double factor = ratio(reading, truth);
  if (factor >= 1.95) return text("{} times as much", factor_text(factor));
  if (factor <= 0.1) return text("1/{} of that", factor_text(1 / factor));
  if (std::abs(factor - 1) < 0.01) return "";
  return text("{} {}", percent_text(std::abs(factor - 1)), factor > 1 ? "more" : "less");
}

std::string timer_wording::time(nanos total) const {
  return duration_text(per(total, case_.printed_divisor));
}

std::string timer_wording::work(const work_tally& tally) const {
  if (tally.longest == nullptr) return "the GPU";
  const op_kind& kind = *tally.longest;
  std::string name = abbreviated(readable_name(run_.string(kind.name)), 40);
  if (kind.type == op_type::memset) name = "a memset";
  if (kind.type == op_type::copy)
    name = "a copy " + transfer_name(kind.type, kind.way, host_memory::none);
  if (case_.among_several_gpus) name += text(" on GPU {}", kind.device);
  const source_location from =
      sites_.location(sites_.nearest_users(sites_.site_of(tally.longest_from)));
  if (from.line != 0) {
    name += from.file == case_.result->start.file
                ? text(" (from line {})", from.line)
                : text(" (from {}:{})", file_name(from.file), from.line);
  }
  // The headline counts the kernels alone too.
  const u64 count = kind.type == op_type::kernel ? tally.kernels : tally.count();
  const u64 each = (count + case_.printed_divisor - 1) / case_.printed_divisor;
  return each > 1 ? text("{} and {} more", name, count_text(each - 1)) : name;
}

std::string timer_wording::device_wait() const {
  return text("{}{}", words.device_wait,
              case_.among_several_gpus && words.waits_for_one_gpu ? " for each GPU" : "");
}

std::string timer_wording::at_start() const {
  const timer& t = *case_.result;
  return t.start.line != 0 && t.start != t.stop ? text("line {}", t.start.line)
                                                : "the timer starts";
}

std::string timer_wording::at_stop() const {
  const timer& t = *case_.result;
  return t.stop.line != 0 && t.start != t.stop ? text("line {}", t.stop.line) : "the timer stops";
}

std::string timer_wording::true_figure() const {
  const contents& inside = case_.shown;
  const work_tally& gpu = inside.submitted;
  const label& said = case_.said;
  const bool about_copies =
      gpu.kernels == 0 || (said.copy && !said.kernel && gpu.copy_time >= gpu.kernel_time);
  const char* average = case_.printed_divisor > 1 ? " on average" : "";
  // Leaving the copies out would turn the comparison round, if they too were missed.
  if (gpu.copy_time > gpu.kernel_time / 4 && !about_copies &&
      (!said.very_kernel || said.copy || inside.missed.copy_time > gpu.kernel_time)) {
    return text("The GPU's work took {}{}: kernels {}, copies {}. {}", time(gpu.time()), average,
                time(gpu.kernel_time), time(gpu.copy_time), reading_beside(gpu.time()));
  }
  const u64 count = about_copies ? gpu.copies : gpu.kernels;
  const u64 each = (count + case_.printed_divisor - 1) / case_.printed_divisor;
  const nanos total = about_copies ? gpu.copy_time : gpu.kernel_time;

  std::string subject = each > 1 ? counted(each, "kernel") : "kernel";
  if (about_copies) subject = each > 1 ? counted(each, "copy", "copies") : "copy";
  if (gpu.kernels == 0 && gpu.longest->type == op_type::memset)
    subject = each > 1 ? counted(each, "memset or copy", "memsets or copies") : "memset";
  std::string figure = time(total);
  const nanos untraced = about_copies ? total : total - inside.added_to_kernels;
  if (ratio(untraced, total) <= 0.95 && inside.added_to_kernels > inside.most_added_by_tracing) {
    figure = text("{} to {} (tracing lengthens a graph's kernels)", time(untraced), figure);
  } else if (!about_copies && ratio(inside.most_added_by_tracing, total) >= 0.01) {
    figure = text("{} to {} (tracing lengthens grids like this)",
                  time(total - inside.most_added_by_tracing), figure);
  }
  const bool overlapped = !about_copies && each > 1 && inside.failed_readings == 0 &&
                          inside.missed.count() == 0 && ratio(inside.holds.kernels, untraced) < 0.9;
  if (overlapped)
    figure = text("{} added up, and {} as they overlapped", figure, time(inside.holds.kernels));
  return text("The {} took {}{}. {}", subject, figure, average,
              reading_beside(overlapped    ? inside.holds.kernels
                             : is_slowed() ? untraced
                                           : total));
}

bool timer_wording::is_slowed() const {
  const contents& inside = case_.shown;
  return ratio(inside.holds.recorder, inside.elapsed) >= 0.2 &&
         inside.reading > inside.holds.recorder;
}

std::string timer_wording::reading_beside(nanos truth) const {
  const contents& inside = case_.shown;
  if (inside.failed_readings == inside.laps) return "The timer gave no reading.";
  const bool slowed = is_slowed();
  const nanos untraced = inside.reading - inside.holds.recorder;
  std::string comparison = compared(slowed ? untraced : inside.reading, truth);
  // A sound timer may well hold far more than its GPU work, and a factor would read as a fault.
  if (!case_.result->is_wrong() && comparison.ends_with("as much")) comparison.clear();
  if (std::ranges::count(case_.result->sweep, 0ns, &sweep_row::gpu_work) > 0) comparison.clear();
  if (!comparison.empty()) comparison.insert(0, ", ");
  if (!slowed) return text("The timer read {}{}.", time(inside.reading), comparison);
  return text("Untraced, the timer would read about {}{}; here it read {}.", time(untraced),
              comparison, time(inside.reading));
}

std::string timer_wording::which_reading() const {
  const statistic of = case_.found->how.of;
  if (of <= statistic::mean || case_.shown.laps > 1) return "";
  return text(" That is its {} reading.", of == statistic::least  ? "shortest"
                                          : of == statistic::most ? "longest"
                                                                  : "median");
}

std::string timer_wording::headline() const {
  if (!case_.has_unseen_repeats()) return figures() + which_reading();
  const bool is_sweep = !case_.result->sweep.empty();
  if (!case_.is_divided_as_printed())
    return is_sweep
               ? "Its lines divide these readings by a count that kerntime cannot see. " + figures()
               : figures();
  if (is_sweep)
    return text("A line gives its reading divided by {}, for repeats that kerntime cannot see. {}",
                count_text(case_.found->how.repeats), figures());
  return text(
      "{0} The printed number is the whole reading, {1}, divided by {2}; kerntime cannot tell "
      "whether it holds {2} repeats.",
      figures(), duration_text(per(case_.shown.reading, case_.shown.laps)),
      count_text(case_.found->how.repeats));
}

std::string timer_wording::figures() const {
  const contents& inside = case_.shown;
  if (inside.has_unfinished_work && is_device_fault(inside.failure))
    return text("The GPU's work did not finish. {}", reading_beside(0ns));
  if (inside.has_unfinished_work)
    return text(
        "The GPU's work outlasted the program, so its length is not known{}. {}",
        inside.submitted.time() > 0ns ? ", but it is over " + time(inside.submitted.time()) : "",
        reading_beside(0ns));
  if (inside.submitted.count() > 0) return true_figure();
  std::string_view average = inside.laps > 1 ? " in all" : "";
  if (case_.printed_divisor > 1) average = " on average";
  if (inside.failed_readings == inside.laps) return reading_beside(0ns);
  if (std::abs(ratio(inside.reading, inside.elapsed) - 1) < 0.1 ||
      abs(inside.reading - inside.elapsed) < 10us * inside.laps) {
    return text("The timer read {}{}, and no GPU work was started inside it.", time(inside.reading),
                average);
  }
  return text("{} passed{}. {}", time(inside.elapsed), average, reading_beside(inside.elapsed));
}

}  // namespace kerntime
