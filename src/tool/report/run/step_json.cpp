#include "report/run/step_json.hpp"

#include "report/run/light_text.hpp"

namespace kerntime {

json line_json(const source_location& where) {
  return {{"file", or_null(where.file)},
          {"line", where.line != 0 ? json(where.line) : json()},
          {"function", or_null(where.function)}};
}

json line_cost_json(const line_summary& line) {
  json row = line_json(line.place.where);
  row.update({{"code", or_null(line.place.code)},
              {"launches", line.launches},
              {"copies", line.copies},
              {"allocations", line.allocations},
              {"waits", line.waits},
              {"host_ns", line.host.count()},
              {"unplaced_ns", line.unplaced.count()},
              {"gpu_work_ns", line.gpu_work.count()},
              {"gpu_idle_ns", line.gpu_idle.count()}});
  return row;
}

json steps_json(const loop_summary& steps) {
  static constexpr std::array bounds{"host", "gpu", "transfer"};
  const std::optional<step_replay>& replayed = steps.replayed;
  json critical;
  for (std::size_t i = 0; replayed && i < bounds.size(); ++i)
    critical[bounds[i]] = replayed->critical[i];
  return {{"count", steps.found.count},
          {"is_loop", steps.found.mark.has_value()},
          {"may_be_longer", steps.may_be_longer},
          {"warm_up", steps.found.warm_up},
          {"measured", steps.measured},
          {"median_ns", steps.median.count()},
          {"mean_ns", steps.mean().count()},
          {"spread_ns", (steps.upper_quartile - steps.lower_quartile).count()},
          {"untraced_ns", replayed ? json(replayed->untraced.count()) : json()},
          {"untraced_low_ns", replayed ? json(replayed->untraced_low.count()) : json()},
          {"untraced_high_ns", replayed ? json(replayed->untraced_high.count()) : json()},
          {"untraced_from",
           !replayed ? json() : json(steps.has_quiet_time() ? "between-windows" : "estimate")},
          {"between_windows", steps.quiet ? quiet_steps_json(*steps.quiet) : json()},
          {"gpu_busy_ns", per(steps.gpu_busy, steps.measured).count()},
          {"bound", replayed ? json(bounds[static_cast<std::size_t>(replayed->bound())]) : json()},
          {"critical_path", critical},
          {"start_ns", steps.whole().start.count()},
          {"end_ns", steps.whole().end.count()},
          {"tid", steps.tid},
          {"range", or_null(steps.range)},
          {"first", line_json(steps.first.where)},
          {"last", line_json(steps.last.where)},
          {"lines", json_list(steps.lines, line_cost_json)},
          {"slow_count", steps.slow_count},
          {"slow", json_list(steps.slow_steps, [&](const slow_step& slow) {
             json row{{"number", steps.quiet ? json() : json(slow.when.number + 1)},
                      {"duration_ns", slow.when.elapsed.length().count()}};
             row.update(line_json(slow.place.where));
             return row;
           })}};
}

json advice_json(const advice& given) {
  const std::optional<predicted_gain>& gain = given.gain;
  json row{
      {"kind", given.kind}, {"at_stake_ns", given.at_stake.count()}, {"message", given.message}};
  row.update(line_json(given.place.where));
  row.update({{"gain_ns", gain ? json(gain->in_all.count()) : json()},
              {"gain_share", gain ? json(gain->share) : json()},
              {"up_to", gain ? json(gain->is_bound) : json()},
              {"gain_with_earlier_ns",
               given.with_earlier ? json(given.with_earlier->in_all.count()) : json()}});
  return row;
}

}  // namespace kerntime
