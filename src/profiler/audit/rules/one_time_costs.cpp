// Costs that a second run would not pay.

#include "audit/rules/verdict.hpp"
#include "base/format.hpp"
#include "base/units.hpp"
#include "model/tracing_costs.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_lines_read_singly = 10;

}  // namespace

// Each printed figure is read by itself, so a cost that falls in one is set against that. A loop
// does its new work in its first line, but a sweep may in any.
const contents& verdict::figure_with_one_time_cost() const {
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

std::string verdict::one_time_message(const contents& figure) const {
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
    message =
        text("{} of its {} printed lines includes {}; without that, it would {} {}.",
             number == 0 ? "The first" : text("Number {}", number + 1),
             count_text(found_.rows.size()), what, found_.is_inferred() ? "be a rate for" : "give",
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

bool verdict::is_in_first_lap() const { return 2 * case_.laps[0].one_time > holds_.one_time; }

void verdict::one_time_cost() {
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
      ratio(figure.holds.launch + figure.holds.allocation, figure.net() - figure.holds.one_time) <
          0.5 &&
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
       {found_.is_unprinted() && case_.laps.size() >= 3 && is_in_first_lap(),
        "it falls in the first reading, and kerntime cannot tell whether that one is used"},
       {startup && case_.precedes_far_more_work && !said_.kernel && !said_.copy &&
            !said_.allocation,
        "it seems to be a warm-up"},
       {may_be_tracing,
        "tracing slows loading, so kerntime cannot tell whether it matters untraced"}});
}

// A script's libraries import and set up much at their first use, and no CUDA call shows that.
void verdict::slow_first_repeat() {
  const u64 repeats = case_.printed_divisor;
  const nanos pause = std::min(inside_.longest_pause, holds_.host);
  if (!case_.result->in_script || inside_.laps != 1 || repeats < 10 || share(pause) < misleading ||
      inside_.submissions_before_pause * repeats > inside_.submissions || case_.result->is_wrong())
    return;
  std::erase_if(case_.result->findings, [](auto& one) { return one.kind == "one-time-cost"; });
  add("one-time-cost", cause::one_time_cost, true,
      text("The first of its {} repeats spent {} in host code, and the others did not; without "
           "that, each takes {}. Run the work once, and wait for it, before {}.",
           count_text(repeats), duration_text(pause),
           say_.time(inside_.net() - holds_.one_time - pause), say_.at_start()),
      {{said_.first_run, "its label says that this is a first run"}});
}

void verdict::page_migration() {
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

}  // namespace kerntime
