#include "results/limit_fields.hpp"
#include "results/result_set.hpp"

namespace kerntime {

constexpr std::string_view schema = "kerntime.bench/1";

void fields(is<traced_work> auto& w, auto f) {
  f("name", w.name), f("calls", w.calls), f("time_ns", w.time), f("limit", w.limit);
}
void fields(is<output_errors> auto& e, auto f) {
  f("compared", e.compared), f("wrong", e.wrong), f("largest", e.largest),
      f("largest_relative", e.largest_relative);
}
void fields(is<measurement> auto& m, auto f) {
  f("name", m.name), f("method", m.timed_by), f("cache", m.cache_mode), f("time", m.time);
  f("first_call_ns", m.first_call), f("cpu_time_ns", m.cpu_time), f("overhead_ns", m.overhead);
  f("launch_cost", m.launch_cost), f("latency", m.latency), f("upload", m.upload),
      f("download", m.download);
  f("end_to_end", m.end_to_end), f("work", m.work), f("mismatch", m.mismatch), f("notes", m.notes);
  f("refused", m.refused), f("errors", m.errors), f("sustained", m.sustained),
      f("dropped", m.dropped);
  f("limit", m.limit), f("roofline", m.roofline);
}
void fields(is<speedup> auto& s, auto f) {
  f("name", s.name), f("baseline", s.baseline), f("kernel_only", s.kernel_only),
      f("with_transfers", s.with_transfers);
  f("outputs_checked", s.outputs_checked), f("cache_modes_differ", s.cache_modes_differ);
  f("launch_to_done", s.launch_to_done), f("sustained", s.sustained);
}
void fields(is<attribution> auto& a, auto f) {
  f("whole", a.whole), f("parts_ns", a.parts), f("launch_cost_ns", a.launch_cost),
      f("blocking_ns", a.blocking);
  f("cache_effects_ns", a.cache_effects), f("overlap_ns", a.overlap),
      f("unexplained_ns", a.unexplained);
}
void fields(is<parameter> auto& p, auto f) { f("name", p.name), f("value", p.value); }
void fields(is<result> auto& r, auto f) {
  f("benchmark", r.benchmark), f("parameters", r.parameters), f("device", r.device),
      f("bytes", r.bytes), f("items", r.items);
  f("flops", r.flops), f("measurements", r.measurements), f("speedups", r.speedups),
      f("parts", r.parts);
  f("notes", r.notes), f("skipped", r.skipped), f("error", r.error), f("winners", r.winners);
  f("math", r.math);
}
void fields(is<gpu_facts> auto& g, auto f) {
  f("index", g.index), f("name", g.name), f("multiprocessors", g.multiprocessors),
      f("l2_bytes", g.l2_bytes);
  f("peak_bytes_per_second", g.peak_bytes_per_second), f("driver_version", g.driver_version);
  f("capability", g.capability), f("cycles_per_second", g.cycles_per_second);
}
void fields(is<time_summary> auto& t, auto f) {
  f("count", t.count), f("total_ns", t.total), f("median_ns", t.median), f("p99_ns", t.p99);
}
void fields(is<scope_summary> auto& s, auto f) {
  f("name", s.name), f("depth", s.depth), f("host", s.host), f("gpu", s.gpu),
      f("dropped", s.dropped), f("captured", s.captured), f("in_flight", s.in_flight);
  f("host_uncovered_ns", s.host_uncovered), f("gpu_uncovered_ns", s.gpu_uncovered),
      f("gpu_uncovered_known", s.gpu_uncovered_known), f("near_overhead", s.near_overhead);
}
void fields(is<result_set> auto& s, auto f) {
  f("written_by", s.written_by), f("cpu", s.cpu), f("cpu_threads", s.cpu_threads),
      f("gpus", s.gpus), f("precision", s.precision);
  f("time_limit_ns", s.time_limit), f("processes", s.processes), f("traced", s.traced),
      f("complete", s.complete), f("results", s.results), f("scopes", s.scopes);
}
void fields(is<break_even> auto& b, auto f) {
  f("benchmark", b.benchmark), f("name", b.name), f("baseline", b.baseline), f("axis", b.axis);
  f("with_transfers", b.with_transfers), f("outcome", b.found), f("size", b.size);
}

static std::vector<std::string> names_of(method) {
  return {"wall-clock", "gated-events", "open-events", "host-clock"};
}
static std::vector<std::string> names_of(refusal) {
  return {"none",        "wrong-output", "changed-input", "unproven",
          "hidden-work", "impossible",   "launch",        "process"};
}
static std::vector<std::string> names_of(cache) { return {"cold", "warm"}; }
static std::vector<std::string> names_of(break_even::outcome) {
  return {"always", "never", "between"};
}

std::string to_json(const result_set& set) {
  json all{{"schema", schema}};
  all.update(written(set));
  all["break_evens"] = written(find_break_evens(set));
  return json_text(all, 1);
}

result_set result_set_from_json(const nlohmann::json& all, const std::string& file) {
  auto set = read_saved<result_set>(all, file, schema, "results");
  for (result& one : set.results) {
    for (measurement& m : one.measurements) {  // early files knew no other reason
      if (!m.mismatch.empty() && m.refused == refusal::none) m.refused = refusal::wrong_output;
    }
  }
  return set;
}

result_set read_result_set(const std::string& file) {
  return result_set_from_json(read_json(file), file);
}

}  // namespace kerntime
