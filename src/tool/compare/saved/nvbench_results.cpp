// Until January 2022, nvbench wrote objects, keyed by name, where it now writes lists.

#include <map>
#include <set>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "compare/saved/foreign.hpp"

namespace kerntime::foreign {
namespace {

// With under five samples nvbench gives no deviation, so only a gross change can be called.
constexpr double unknown_noise = 0.2;

std::string tag_for(const std::string& old_name) {
  static const std::map<std::string, std::string> tags{
      {"Number of Samples (Cold)", "nv/cold/sample_size"},
      {"Average GPU Time (Cold)", "nv/cold/time/gpu/mean"},
      {"GPU Relative Standard Deviation (Cold)", "nv/cold/time/gpu/stdev/relative"},
      {"Average GPU Time (Batch)", "nv/batch/time/gpu/mean"},
      {"Average Batch GPU Time", "nv/batch/time/gpu/mean"}};
  return tags.contains(old_name) ? tags.at(old_name) : "";
}

std::map<std::string, double> values_by_tag(const json& state) {
  std::map<std::string, double> values;
  for (const auto& [key, summary] : list_in(state, "summaries").items()) {
    if (const auto value = amount_in(member(summary, "value"), "value"))
      values[tag_for(key)] = *value;
    for (const json& entry : list_in(summary, "data")) {
      if (const auto value = amount_in(entry, "value"); value && words_in(entry, "name") == "value")
        values[words_in(summary, "tag")] = *value;
    }
  }
  return values;
}

void read_times(const json& state, figure& into) {
  std::map<std::string, double> values = values_by_tag(state);
  for (const auto& [mode, side, cache] :
       {std::tuple("cold", "gpu", "cold"), {"batch", "gpu", "warm"}, {"cpu_only", "cpu", ""}}) {
    const std::string time = text("nv/{}/time/{}/", mode, side);
    if (!values.contains(time + "mean")) continue;
    into.mean = duration(1e9 * values[time + "mean"]);
    if (values.contains(time + "median")) into.median = duration(1e9 * values[time + "median"]);
    into.quickest = duration(1e9 * values[time + "min"]);
    into.cache = cache;
    into.noise = into.cache.empty() ? host_noise : gpu_noise;
    if (values.contains(time + "stdev/relative") || into.cache == "warm") {  // a batch has none
      into.own_error = mean_error(*into.mean * values[time + "stdev/relative"],
                                  values[text("nv/{}/sample_size", mode)]);
    } else {
      into.own_error = std::max(unknown_noise * *into.mean,
                                duration(1e9 * (values[time + "max"] - values[time + "min"])));
      into.remark = "too few samples to know its noise";
    }
    return;
  }
  into.problem = "nvbench gave it no time.";
}

figure figure_for(const std::string& benchmark, const json& state) {
  figure made{"Benchmarks", benchmark, {benchmark}};
  const json& axes = list_in(state, "axis_values");
  for (const auto& [key, axis] : axes.items()) {
    const std::string value = words_in(axis, "value");
    made.name += text(" {}={}", axes.is_object() ? key : words_in(axis, "name"),
                      words_in(axis, "type") == "float64" ? alias_part(value).substr(1) : value);
    made.aliases[0] += alias_part(value);
  }
  made.device = {words_in(state, "device"), made.name.size()};
  if (member(state, "is_skipped") == true) {
    made.problem = "skipped: " + words_in(state, "skip_reason");
    made.failed = contains(made.problem, "Unexpected error");  // how it reports an exception
    made.skipped = !made.failed;
  } else {
    read_times(state, made);
  }
  return made;
}

}  // namespace

figure_set from_nvbench(const json& all) {
  const auto major = amount_in(member(member(member(all, "meta"), "version"), "json"), "major");
  if (major > 1)
    throw std::invalid_argument(text("its format has version {}, and only 1 is known", *major));
  figure_set set{file_kinds::benchmarks, "nvbench"};
  each_row(list_in(all, "benchmarks"), "name", set, [&](const json& row, const std::string& name) {
    for (const json& state : list_in(row, "states")) set.figures.push_back(figure_for(name, state));
  });
  std::set<std::string> used, gpus;
  for (const figure& one : set.figures) used.insert(one.device.number);
  for (const json& device : list_in(all, "devices")) {
    if (used.contains(words_in(device, "id"))) gpus.insert(words_in(device, "name"));
  }
  set.gpu = joined(gpus, ", ");
  return set;
}

}  // namespace kerntime::foreign
