#include "report/run/light_text.hpp"

#include "base/format.hpp"
#include "base/units.hpp"
#include "render/scale.hpp"

namespace kerntime {
namespace {

constexpr std::size_t parts_told = 4;

std::string movement_text(std::span<const quiet_steps::stretch> all) {
  const std::size_t parts = std::min(all.size(), parts_told);
  std::string words;
  for (std::size_t p = 0; p < parts && parts > 1; ++p) {
    const std::size_t first = p * all.size() / parts, count = (p + 1) * all.size() / parts - first;
    nanos mean{};
    for (const quiet_steps::stretch& one : all.subspan(first, count)) mean += per(one.step, count);
    words += text("{} {} from {} on",
                  p == 0 ? " Over the run they took" : (p + 1 == parts ? ", and" : ","),
                  duration_text(mean), duration_text(all[first].start));
  }
  return words.empty() ? "" : words + ".";
}

}  // namespace

std::string quiet_steps_text(const loop_summary& steps, const quiet_steps& quiet) {
  const std::string start = text("The lines are from {}. About {} more ran between the windows",
                                 counted(steps.measured, "traced step"),
                                 count_text(static_cast<u64>(std::llround(quiet.count))));
  if (quiet.mean == 0ns) return start + ", but too few or too mixed with other work to be timed.";
  const std::string surprise =
      quiet.unexplained > 0ns
          ? text(
                " That is {} more in all than traced steps would have taken, so the windows missed "
                "something. The lines and the advice leave it out.",
                duration_text(quiet.unexplained))
          : "";
  return text("{}, and took {} each (±{:.1f}%).{}{}", start, duration_text(quiet.mean),
              std::max(100 * quiet.error, 0.1), surprise, movement_text(quiet.over_time));
}

doc::curves quiet_steps_chart(const quiet_steps& quiet) {
  const auto [least, most] = std::ranges::minmax(quiet.over_time, {}, &quiet_steps::stretch::step);
  const log_scale up(std::max(as_double(least.step), 1.0) / 1.5,
                     std::max(as_double(most.step), 1.0) * 1.5);
  doc::curves chart{"Step time over the run, between the traced windows",
                    time_ticks({}, quiet.end, 6),
                    {},
                    {{"mean step", {}}},
                    {}};
  for (const double time : up.round_values())
    chart.up.push_back({up.position(time), time_text(duration(time))});
  for (const auto& [start, step] : quiet.over_time) {
    chart.each[0].points.push_back(
        {ratio(start, quiet.end), up.position(std::max(as_double(step), 1.0)),
         text("from {}: {}", duration_text(start), duration_text(step))});
  }
  return chart;
}

json quiet_steps_json(const quiet_steps& quiet) {
  const auto if_timed = [&](double factor) {
    return quiet.mean > 0ns ? json(scaled(quiet.mean, factor).count()) : json();
  };
  return {{"count", std::llround(quiet.count)},
          {"mean_ns", if_timed(1)},
          {"low_ns", if_timed(std::max(1 - quiet.error, 0.0))},
          {"high_ns", if_timed(1 + quiet.error)},
          {"over_time", json_list(quiet.over_time, [](const quiet_steps::stretch& one) {
             return json{{"start_ns", one.start.count()}, {"mean_ns", one.step.count()}};
           })}};
}

}  // namespace kerntime
