#include "compare/commands/comparison.hpp"
#include "results/json_fields.hpp"

namespace kerntime {

constexpr std::string_view schema = "kerntime.compare/1";

void fields(is<recorded_line> auto& l, auto f) {
  f("name", l.name), f("median_ns", l.median), f("min_ns", l.least), f("max_ns", l.most);
  f("share_of_spread", l.share_of_spread);
}
void fields(is<recorded_account> auto& a, auto f) {
  f("problem", a.problem), f("used_cuda", a.used_cuda), f("wall", a.wall), f("tracing", a.tracing);
  f("startup_and_exit_ns", a.startup_and_exit), f("without_startup_ns", a.without_startup);
  f("kernel_ns", a.kernel_time), f("ledger", a.ledger), f("timers", a.timers);
  f("wrong_timers", a.wrong_timers);
}
void fields(is<command_result> auto& c, auto f) {
  f("name", c.name), f("command", c.command), f("time", c.time), f("first_run_ns", c.first_run);
  f("cpu_time_ns", c.cpu_time), f("shell_startup_ns", c.shell_startup), f("failures", c.failures);
  f("mismatch", c.mismatch), f("speedup", c.speedup);
  f("speedup_without_startup", c.speedup_without_startup);
  f("ratio_to_kernel_time", c.ratio_to_kernel_time), f("recorded", c.recorded);
}
void fields(is<comparison> auto& c, auto f) {
  f("written_by", c.written_by), f("cpu", c.cpu), f("gpu", c.gpu), f("warmup", c.warmup);
  f("precision", c.precision), f("time_limit_ns", c.time_limit), f("ended", c.ended);
  f("outputs_checked", c.outputs_checked), f("commands", c.commands);
}

static std::vector<std::string> names_of(stop_reason) {
  return {"precision", "time-limit", "runs", "interrupted", "mismatch"};
}

std::string to_json(const comparison& compared) {
  json all{{"schema", schema}};
  all.update(written(compared));
  return json_text(all, 1);
}

bool is_comparison(const nlohmann::json& all) {
  return schema_of(all).starts_with("kerntime.compare/");
}

comparison comparison_from_json(const nlohmann::json& all, const std::string& file) {
  return read_saved<comparison>(all, file, schema, "commands");
}

}  // namespace kerntime
