#include "compare/saved/figures.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "base/format.hpp"
#include "base/safe_text.hpp"
#include "base/strings.hpp"
#include "base/units.hpp"
#include "compare/commands/comparison.hpp"
#include "results/json_file.hpp"
#include "results/result_set.hpp"
#include "session/summary.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

constexpr process_noise ledger_noise{0.25, 200us};
constexpr process_noise waiting_noise{0.05, 1ms};
constexpr process_noise host_code_noise{0.15, 1ms};
constexpr process_noise transfer_noise{0.1, 2us};
constexpr process_noise event_noise{0.02, 2us};  // of events with no gate
constexpr double startup_noise = 0.3;

std::string driver_text(unsigned version) {
  return version > 0 ? text("CUDA {}.{}", version / 1000, version % 1000 / 10) : "";
}

std::string gpu_names(const auto& gpus) {
  std::set<std::string> names;
  for (const auto& gpu : gpus) names.insert(gpu.name);
  return joined(names, ", ");
}

void take_estimate(const estimate& time, figure& into) {
  if (time)
    std::tie(into.median, into.quickest) = std::pair(time.median, std::ranges::min(time.samples));
  into.own_error = half_width(time);
}

void add_ledger(const summary& run, figure_set& set) {
  const ledger& host = run.time.host;
  const nanos fixed = host[category::cuda_startup] + host[category::exit];
  figure whole{"Ledger", "the whole run"};
  whole.mean = run.has_untraced_launches() ? run.run.wall : host.recorded();
  whole.noise = {waiting_noise.share, waiting_noise.at_least + startup_noise * fixed};
  set.figures.push_back(whole);
  set.lacks_ledger = run.has_untraced_launches();  // it goes by which windows were traced
  if (set.lacks_ledger) return;
  for (const category_names& line : categories) {
    if (host[line.which] == 0ns || line.which == category::not_recorded) continue;
    figure& added = set.figures.emplace_back(figure{"Ledger", std::string(line.key)});
    added.mean = host[line.which];
    added.is_ledger_line = true;
    // These are the system's doing, not the program's.
    added.gated = line.which != category::cuda_startup && line.which != category::exit &&
                  line.which != category::recorder;
    added.noise = added.gated ? ledger_noise : process_noise{startup_noise, ledger_noise.at_least};
    if (line.which == category::host_code) added.noise = host_code_noise;
    // The longer the host takes to launch the kernels, the less it has to wait for them.
    if (line.which == category::kernel_wait)
      added.noise = {waiting_noise.share,
                     waiting_noise.at_least + ledger_noise.share * host[category::launch]};
  }
}

void add_kernels(const summary& run, figure_set& set) {
  for (const kernel_summary& k : run.kernels) {
    figure& added = set.figures.emplace_back(figure{"Kernels, for each call", k.name});
    const auto calls = static_cast<double>(k.count);
    added.mean = duration(k.total) / calls;
    // The scatter of the calls, and the pull of the longest one on their mean.
    added.own_error = 1.5 * duration(k.spread) / std::sqrt(calls) +
                      (k.count > 2 ? duration(k.longest - k.median) / calls : duration{});
    if (k.estimate) added.own_error = duration(k.estimate->high - k.estimate->low) / (2 * calls);
    added.quickest = k.shortest;
    added.noise = gpu_noise;
    added.calls = k.count;
  }
}

// A line goes by its text, since an edit above it changes its number. None of these is gated: time
// often just moves from one line to another.
void add_steps(const loop_summary& steps, figure_set& set) {
  constexpr std::size_t longest_quote = 40;
  const auto count = static_cast<double>(steps.measured);
  const auto add = [&](std::string name, nanos total, process_noise noise) -> figure& {
    figure& added = set.figures.emplace_back(figure{"One step, by line", std::move(name)});
    added.mean = duration(total) / count;
    added.noise = {noise.share, std::max(noise.at_least, 0.01 * duration(steps.mean()))};
    added.gated = false;
    return added;
  };
  // While the GPU is idle, a step goes at the pace of the host's calls.
  const double idle = 1 - ratio(steps.gpu_busy, steps.total);
  figure& whole = add("the whole step", steps.total,
                      {std::max(host_noise.share, idle * ledger_noise.share), host_noise.at_least});
  whole.calls = steps.found.count;
  whole.name_of_call = "step";
  for (const line_summary& line : steps.lines) {
    const source_location& where = line.place.where;
    const std::string place =
        where.line != 0 ? text("{}:{}", file_name(where.file), where.line) : where.function;
    const std::string code = terminal_text(std::string(trimmed(line.place.code)));
    for (const auto& [side, time, noise] :
         {std::tuple("GPU", line.gpu_work, gpu_noise), {"host", line.host, ledger_noise}}) {
      if (place.empty() || time == 0ns) continue;
      figure& added =
          add(text("{} ({})", code.empty() ? place : front_columns(code, longest_quote), side),
              time, noise);
      added.aliases = {text("{} ({})", place, side)};
      if (!code.empty()) added.remark = place;
    }
  }
}

void add_measurement(const result_set& saved, const result& one, const measurement* m,
                     figure_set& set) {
  figure made{"Benchmarks", title_of(one)};
  std::string alias = one.benchmark;
  for (const parameter& p : one.parameters) alias += alias_part(p.value);
  if (one.device >= 0) made.device = {std::to_string(one.device), made.name.size()};
  made.aliases = {alias};
  made.processes = saved.processes;
  if (m == nullptr) {
    made.problem = one.error + one.skipped;
    made.failed = !one.error.empty();
    made.skipped = !made.failed;
    return set.figures.push_back(made);
  }
  made.name += ": " + m->name;
  made.aliases = {alias + alias_part(m->name)};
  if (one.measurements.size() == 1) made.aliases.push_back(alias);
  const auto add = [&](const estimate& time, process_noise noise) {
    take_estimate(time, made);
    // What varies within a process on the host varies more between them.
    if (saved.processes == 1 && noise.share > gpu_noise.share) made.own_error *= 2;
    made.noise = noise;
    set.figures.push_back(made);
  };
  made.failed = !m->mismatch.empty();
  if (!m->time) made.problem = made.failed ? m->mismatch : "it was not timed.";
  const bool on_cpu = m->timed_by == method::wall_clock;
  if (!on_cpu) made.cache = name_of(m->cache_mode);
  add(m->time,
      on_cpu ? host_noise : (m->timed_by == method::gated_events ? gpu_noise : transfer_noise));
  made.name += ", end to end";
  made.aliases.clear();
  if (m->end_to_end) add(m->end_to_end, transfer_noise);
}

void add_scopes(const std::vector<scope_summary>& scopes, figure_set& set) {
  const std::vector<std::string> paths = paths_of(scopes);
  const auto add = [&](const std::string& name, const time_summary& t, process_noise noise) {
    if (t.count == 0) return;
    figure& added = set.figures.emplace_back(figure{"Scopes, median of each", name});
    added.median = t.median;
    // Only the tail's reach is saved, and a long tail says little about the median.
    const duration scatter = std::min(abs(t.p99 - t.median), 0.2 * t.median);
    added.own_error = 0.008 * t.median + scatter / std::sqrt(static_cast<double>(t.count));
    added.noise = noise;
    added.calls = t.count;
  };
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    add(paths[i] + " (GPU)", scopes[i].gpu, event_noise);
    // Around GPU work, the host's time is mostly that of launching.
    add(paths[i] + " (host)", scopes[i].host,
        scopes[i].gpu.count > 0 ? process_noise{ledger_noise.share, 5us}
                                : process_noise{host_noise.share, 100ns});
  }
}

}  // namespace

std::string alias_part(std::string_view value) {
  const auto number = number_in<double>(value);
  return number ? text("/{:.12g}", *number) : text("/{}", value);
}

figure_set figures_of(const summary& run) {
  figure_set set{"a recording", "kerntime", gpu_names(run.devices),
                 driver_text(run.driver_version)};
  for (const notice& lack : run.notices) {
    if (lack.makes_incomplete) set.gaps.push_back("is an incomplete recording. " + lack.message);
    set.lacked_a_gpu |= lack.kind == "no-gpu";
  }
  if (run.time.host[category::not_recorded] > 0ns)
    set.caveats.emplace_back(run.has_untraced_launches()
                                 ? "is a light recording, which has no ledger to compare."
                                 : "holds only part of its run.");
  const auto add_failure = [&](const char* name, std::string problem) {
    set.figures.push_back({"Ledger", name});
    set.figures.back().problem = std::move(problem);
    set.figures.back().failed = true;
  };
  run.run.exit_code == 0
      ? add_ledger(run, set)
      : add_failure("the whole run", text("it ended with status {}.", run.run.exit_code));
  // Work that never ran would otherwise look like a gain.
  u64 failed_launches = 0;
  for (const call_summary& call : run.calls)
    failed_launches += is_launch(call.role) ? call.failed : 0;
  if (failed_launches > 0) add_failure("launches", text("{} failed.", count_text(failed_launches)));
  if (std::ranges::count(run.notices, "device-fault", &notice::kind) > 0)
    add_failure("kernels", "one crashed.");
  if (!run.loops.empty() && run.loops[0].found.mark) add_steps(run.loops[0], set);
  add_kernels(run, set);
  return set;
}

figure_set figures_of(const result_set& saved) {
  figure_set set{saved.scopes.empty() ? file_kinds::benchmarks : "a timer summary", "kerntime",
                 gpu_names(saved.gpus),
                 driver_text(saved.gpus.empty() ? 0U
                                                : static_cast<unsigned>(
                                                      std::max(saved.gpus[0].driver_version, 0))),
                 saved.cpu};
  if (!saved.complete) set.gaps.emplace_back("is from a run that was cut short.");
  set.lacked_a_gpu = saved.gpus.empty() && saved.scopes.empty();
  if (saved.traced)
    set.caveats.emplace_back("was measured under a profiler, which lengthens times.");
  for (const result& one : saved.results) {
    if (one.measurements.empty()) add_measurement(saved, one, nullptr, set);
    for (const measurement& m : one.measurements) add_measurement(saved, one, &m, set);
  }
  add_scopes(saved.scopes, set);
  return set;
}

figure_set figures_of(const comparison& compared) {
  figure_set set{file_kinds::commands, "kerntime", compared.gpu, "", compared.cpu};
  if (compared.ended == stop_reason::interrupted)
    set.gaps.emplace_back("is from a run that was cut short.");
  for (const command_result& one : compared.commands) {
    figure& added = set.figures.emplace_back(figure{"Commands", one.name});
    take_estimate(one.time, added);
    added.noise = command_noise;
    added.problem = one.time || !one.mismatch.empty() ? one.mismatch : "it was not timed.";
    if (one.failures > 0) added.problem = text("it failed in {}.", counted(one.failures, "run"));
    added.failed = !one.mismatch.empty() || one.failures > 0;
  }
  return set;
}

figure_set figures_in(const nlohmann::json& all, const std::string& file) {
  if (schema_of(all).empty() && !foreign_tool(all).empty()) return foreign_figures(all, file);
  return is_comparison(all) ? figures_of(comparison_from_json(all, file))
                            : figures_of(result_set_from_json(all, file));
}

figure_set read_figures(const std::string& file) {
  input opened(file);
  return looks_like_json(opened)
             ? figures_in(read_json(opened), file)
             : figures_of(summarise(stored_run(opened, progress_line().listener())));
}

}  // namespace kerntime
