#include "compare/saved/foreign.hpp"

#include <cmath>
#include <numeric>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"
#include "results/json_file.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace foreign {
namespace {

// Both tools give these in seconds, under the same names, and the samples only if asked.
void read_statistics(const json& statistics, const char* samples_key, const char* count_key,
                     figure& into) {
  const auto seconds = [&](const char* key) -> std::optional<duration> {
    const auto amount = amount_in(statistics, key);
    return amount ? std::optional(duration(1e9 * *amount)) : std::nullopt;
  };
  into.mean = seconds("mean");
  into.median = seconds("median");
  into.quickest = seconds("min").value_or(duration{});
  std::vector<duration> samples;
  for (const json& sample : list_in(statistics, samples_key)) {
    if (sample.is_number() && sample >= 0 && sample < 1e8)
      samples.emplace_back(1e9 * sample.get<double>());
  }
  if (samples.empty()) {
    into.own_error = mean_error(seconds("stddev").value_or(duration{}),
                                amount_in(statistics, count_key).value_or(2));
  } else {
    take_samples(samples, into);
  }
  if (!into.mean && !into.median) into.problem = "it has neither a mean nor a median.";
}

}  // namespace

const json& member(const json& object, const char* key) {
  static const json absent;
  const auto found = object.find(key);
  return found != object.end() ? *found : absent;
}

// nvbench writes null for an empty list.
const json& list_in(const json& object, const char* key) {
  static const json none = json::array();
  const json& found = member(object, key);
  if (!found.is_null() && !found.is_structured())
    throw std::invalid_argument(text("its '{}' is not a list", key));
  return found.is_null() ? none : found;
}

std::string words_in(const json& object, const char* key) {
  const json& found = member(object, key);
  if (found.is_number()) return found.dump();
  return found.is_string() ? found.get<std::string>() : "";
}

std::optional<double> amount_in(const json& object, const char* key) {
  const auto number = number_in<double>(words_in(object, key));
  return number && *number >= 0 && *number < 1e17 ? number : std::nullopt;
}

void each_row(const json& rows, const char* name_key, figure_set& set,
              const std::function<void(const json&, const std::string&)>& read) {
  std::size_t number = 0;
  for (const json& row : rows) {
    ++number;
    try {
      const std::string name = words_in(row, words_in(row, name_key).empty() ? "name" : name_key);
      if (name.empty()) throw std::invalid_argument("it has no name");
      read(row, name);
    } catch (const std::invalid_argument& flaw) {
      set.gaps.push_back(
          text("has a row, number {}, that cannot be read: {}.", number, flaw.what()));
    }
  }
}

// From two or three samples Student's interval is so wide that a fivefold change would be in doubt,
// and worse than one sample gives. So it is kept within two deviations.
duration mean_error(duration deviation, double samples) {
  if (samples < 2) return {};
  return deviation *
         std::min(student_95(static_cast<std::size_t>(samples) - 1) / std::sqrt(samples), 2.0);
}

void take_samples(const std::vector<duration>& samples, figure& into) {
  const estimate across = estimate_across(samples);
  into.mean = std::accumulate(samples.begin(), samples.end(), duration{}) /
              static_cast<double>(samples.size());
  into.median = into.median.value_or(across.median);
  into.quickest = std::ranges::min(samples);
  into.own_error = std::min(half_width(across), std::ranges::max(samples) - into.quickest);
}

figure_set from_hyperfine(const json& all) {
  figure_set set{file_kinds::commands, "hyperfine"};
  set.omits_failures = true;
  each_row(list_in(all, "results"), "command", set, [&](const json& row, const std::string& name) {
    figure made{"Commands", name};
    made.noise = command_noise;
    read_statistics(row, "times", "runs", made);
    const json& statuses = list_in(row, "exit_codes");  // null for a run that a signal ended
    if (std::any_of(statuses.begin(), statuses.end(), [](auto& status) { return status != 0; }))
      std::tie(made.problem, made.failed) = std::pair("it failed in some runs.", true);
    set.figures.push_back(made);
  });
  return set;
}

figure_set from_pytest_benchmark(const json& all) {
  figure_set set{file_kinds::benchmarks, "pytest-benchmark"};
  set.omits_failures = true;
  set.cpu = words_in(member(member(all, "machine_info"), "cpu"), "brand_raw");
  each_row(list_in(all, "benchmarks"), "fullname", set,
           [&](const json& row, const std::string& name) {
             figure made{"Benchmarks", name, {words_in(row, "name")}};
             read_statistics(member(row, "stats"), "data", "rounds", made);
             set.figures.push_back(made);
           });
  return set;
}

}  // namespace foreign

figure_set foreign_figures(const nlohmann::json& all, const std::string& file) {
  const std::string tool = foreign_tool(all);
  try {
    if (tool == "nvbench") return foreign::from_nvbench(all);
    if (tool == "hyperfine") return foreign::from_hyperfine(all);
    if (tool == "pytest-benchmark") return foreign::from_pytest_benchmark(all);
    return foreign::from_google_benchmark(all);
  } catch (const std::invalid_argument& flaw) {
    throw error(text("'{}' cannot be read as a result of {}: {}", file, tool, flaw.what()),
                "Give the file as that tool saved it");
  }
}

}  // namespace kerntime
