// Other tools' results. Keys that are not needed are passed over, whatever they hold.

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "diff/figures.hpp"
#include "results/json_file.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

using nlohmann::json;

constexpr const char* kind = "a benchmark's result";

const json& member(const json& object, const char* key) {
  static const json absent;
  const auto found = object.find(key);
  return found != object.end() ? *found : absent;
}

// nvbench writes null for an empty list.
const json& list_in(const json& object, const char* key) {
  static const json none = json::array();
  const json& found = member(object, key);
  if (!found.is_null() && !found.is_array())
    throw std::invalid_argument(text("its '{}' is not a list", key));
  return found.is_null() ? none : found;
}

std::string words_in(const json& object, const char* key) {
  const json& found = member(object, key);
  if (found.is_number()) return found.dump();
  return found.is_string() ? found.get<std::string>() : "";
}

std::string name_in(const json& row) {
  if (words_in(row, "name").empty()) throw std::invalid_argument("a benchmark has no name");
  return words_in(row, "name");
}

// nvbench writes numbers as strings, to keep all their digits.
std::optional<double> amount_in(const json& object, const char* key) {
  const auto number = number_in<double>(words_in(object, key));
  return number && *number >= 0 && *number < 1e17 ? number : std::nullopt;
}

// From two or three samples Student's interval is so wide that a fivefold change would be in doubt,
// and worse than one sample gives. So it is kept within two deviations.
duration mean_error(duration deviation, double samples) {
  if (samples < 2) return {};
  return deviation *
         std::min(student_95(static_cast<std::size_t>(samples) - 1) / std::sqrt(samples), 2.0);
}

void read_times(const json& state, figure& into) {
  std::map<std::string, double> values;
  for (const json& summary : list_in(state, "summaries")) {
    for (const json& entry : list_in(summary, "data")) {
      if (const auto value = amount_in(entry, "value"); value && words_in(entry, "name") == "value")
        values[words_in(summary, "tag")] = *value;
    }
  }
  for (const auto& [mode, side, cache] :
       {std::tuple("cold", "gpu", "cold"), {"batch", "gpu", "warm"}, {"cpu_only", "cpu", ""}}) {
    const std::string time = text("nv/{}/time/{}/", mode, side);
    if (!values.contains(time + "mean")) continue;
    into.mean = duration(1e9 * values[time + "mean"]);
    if (values.contains(time + "median")) into.median = duration(1e9 * values[time + "median"]);
    into.own_error = mean_error(*into.mean * values[time + "stdev/relative"],
                                values[text("nv/{}/sample_size", mode)]);
    into.cache = cache;
    into.noise = into.cache.empty() ? host_noise : gpu_noise;
    return;
  }
  into.problem = "nvbench gave it no time.";
}

figure_set from_nvbench(const json& all) {
  const auto major = amount_in(member(member(member(all, "meta"), "version"), "json"), "major");
  if (major > 1)
    throw std::invalid_argument(text("its format has version {}, and only 1 is known", *major));
  std::set<std::string> used, gpus;
  for (const json& benchmark : list_in(all, "benchmarks")) {
    for (const json& state : list_in(benchmark, "states")) used.insert(words_in(state, "device"));
  }
  for (const json& device : list_in(all, "devices")) {
    if (used.contains(words_in(device, "id"))) gpus.insert(words_in(device, "name"));
  }
  figure_set set{kind, "nvbench", joined(gpus, ", ")};
  for (const json& benchmark : list_in(all, "benchmarks")) {
    for (const json& state : list_in(benchmark, "states")) {
      figure& added =
          set.figures.emplace_back(figure{"Benchmarks", name_in(benchmark), {name_in(benchmark)}});
      for (const json& axis : list_in(state, "axis_values")) {
        const std::string value = words_in(axis, "value");
        added.name +=
            text(" {}={}", words_in(axis, "name"),
                 words_in(axis, "type") == "float64" ? alias_part(value).substr(1) : value);
        added.aliases[0] += alias_part(value);
      }
      if (used.size() > 1) {
        added.name += " on GPU " + words_in(state, "device");
        added.aliases[0] += alias_part(words_in(state, "device"));
      }
      if (member(state, "is_skipped") == true) {
        added.problem = "skipped: " + words_in(state, "skip_reason");
        added.failed = contains(added.problem, "Unexpected error");  // how it reports an exception
      } else {
        read_times(state, added);
      }
    }
  }
  return set;
}

// "BM_sort/n:1024/manual_time" becomes "BM_sort/1024".
std::string google_alias(const std::string& name) {
  std::string alias = name.substr(0, name.find('/'));
  for (std::size_t at = name.find('/'); at != std::string::npos;) {
    const std::size_t next = name.find('/', at + 1);
    const std::string part = name.substr(at + 1, next - at - 1);
    if (!is_one_of(part, {"manual_time", "real_time", "process_time"}) &&
        !starts_with_any(part, {"repeats:", "iterations:", "min_time:", "min_warmup_time:"}))
      alias += alias_part(part.substr(part.find(':') + 1));
    at = next;
  }
  return alias;
}

duration google_time(const json& row) {
  static const std::map<std::string, double> units{{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const auto time = amount_in(row, "real_time");
  const auto unit = units.find(words_in(row, "time_unit"));
  if (!time)
    throw std::invalid_argument(text("'{}' has no real_time that is a time", name_in(row)));
  if (unit == units.end())
    throw std::invalid_argument(text("'{}' has the time_unit '{}', not ns, us, ms or s",
                                     name_in(row), words_in(row, "time_unit")));
  return duration(*time * unit->second);
}

struct google_rows {
  std::vector<duration> repetitions;
  std::map<std::string, duration> aggregates;
  double count = 0;
  std::string problem;
  bool failed = false;

  void add(const json& row, const std::string& aggregate) {
    if (member(row, "error_occurred") == true) {
      std::tie(problem, failed) = std::pair("failed: " + words_in(row, "error_message"), true);
    } else if (member(row, "skipped") == true) {
      if (!failed) problem = "skipped: " + words_in(row, "skip_message");
    } else if (aggregate.empty()) {
      repetitions.push_back(google_time(row));
    } else {
      aggregates[aggregate] = google_time(row);
      count = amount_in(row, "repetitions").value_or(0);
    }
  }

  void fill(figure& into) {
    if (failed || (repetitions.empty() && aggregates.empty())) {
      std::tie(into.problem, into.failed) = std::tie(problem, failed);
      return;
    }
    if (aggregates.contains("mean")) into.mean = aggregates["mean"];
    if (aggregates.contains("median")) into.median = aggregates["median"];
    into.own_error = mean_error(aggregates["stddev"], std::max(count, 2.0));
    if (!repetitions.empty()) {
      const estimate across = estimate_across(repetitions);
      into.mean = std::accumulate(repetitions.begin(), repetitions.end(), duration{}) /
                  static_cast<double>(repetitions.size());
      into.median = into.median.value_or(across.median);
      into.own_error = std::min(half_width(across),
                                std::ranges::max(repetitions) - std::ranges::min(repetitions));
    }
    if (!into.mean && !into.median) into.problem = "it has neither a mean nor a median.";
  }
};

// The benchmark's own name, and which aggregate the row is. Old versions only add to the name.
std::pair<std::string, std::string> google_identity(const json& row) {
  const std::string name = name_in(row), aggregate = words_in(row, "aggregate_name");
  if (!words_in(row, "run_name").empty()) return {words_in(row, "run_name"), aggregate};
  const std::size_t last = name.rfind('_');
  const bool is_aggregate =
      last != std::string::npos && words_in(row, "run_type") != "iteration" &&
      is_one_of(name.substr(last + 1), {"mean", "median", "stddev", "cv", "BigO", "RMS"});
  return is_aggregate ? std::pair(name.substr(0, last), name.substr(last + 1))
                      : std::pair(name, aggregate);
}

figure_set from_google_benchmark(const json& all) {
  const json& context = member(all, "context");
  figure_set set{kind,
                 words_in(context, "executable") == "kerntime" ? "kerntime" : "Google Benchmark"};
  if (context.contains("num_cpus")) set.cpu = words_in(context, "num_cpus") + " threads";
  if (member(context, "cpu_scaling_enabled") == true)
    set.caveats.emplace_back("was measured with CPU frequency scaling on, which adds noise.");
  std::map<std::string, google_rows> by_name;
  for (const json& row : list_in(all, "benchmarks")) {
    const auto [name, aggregate] = google_identity(row);
    if (!is_one_of(aggregate, {"", "mean", "median", "stddev"})) continue;
    if (!by_name.contains(name)) set.figures.push_back({"Benchmarks", name, {google_alias(name)}});
    by_name[name].add(row, aggregate);
  }
  for (figure& one : set.figures) by_name[one.name].fill(one);
  return set;
}

}  // namespace

figure_set foreign_figures(const json& all, const std::string& file) {
  const std::string tool = foreign_tool(all);
  try {
    return tool == "nvbench" ? from_nvbench(all) : from_google_benchmark(all);
  } catch (const std::invalid_argument& flaw) {
    throw error(text("'{}' cannot be read as a result of {}: {}", file, tool, flaw.what()),
                "Give the file as that tool saved it");
  }
}

}  // namespace kerntime
