#include <map>

#include "base/format.hpp"
#include "base/strings.hpp"
#include "compare/saved/foreign.hpp"

namespace kerntime::foreign {
namespace {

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

// Benchmarks may share a name. Old versions do not number them, and leave these empty.
using google_instance = std::pair<std::optional<double>, std::optional<double>>;

struct google_rows {
  std::string name;
  google_instance instance;
  std::vector<duration> repetitions = {};
  std::map<std::string, duration> aggregates = {};
  double count = 0;
  figure flaw = {};

  void add(const json& row, const std::string& aggregate) {
    static const std::map<std::string, double> units{
        {"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}};
    const auto time = amount_in(row, "real_time");
    const auto unit = units.find(words_in(row, "time_unit"));
    if (flaw.failed) return;
    if (member(row, "error_occurred") == true) {
      std::tie(flaw.problem, flaw.failed) =
          std::pair("failed: " + words_in(row, "error_message"), true);
    } else if (member(row, "skipped") == true) {
      std::tie(flaw.problem, flaw.skipped) =
          std::pair("skipped: " + words_in(row, "skip_message"), true);
    } else if (!time) {
      flaw.problem = "it has no real_time that is a time.";
    } else if (unit == units.end()) {
      flaw.problem =
          text("it has the time_unit '{}', not ns, us, ms or s.", words_in(row, "time_unit"));
    } else if (aggregate.empty()) {
      repetitions.emplace_back(*time * unit->second);
    } else {
      aggregates[aggregate] = duration(*time * unit->second);
      count = amount_in(row, "repetitions").value_or(0);
    }
  }

  // Without those numbers, a namesake shows by its repetitions starting again.
  bool is_continued_by(const json& row, const std::string& aggregate) const {
    const bool is_first =
        amount_in(row, "repetition_index") == 0 || amount_in(row, "repetitions") == 1;
    return instance.first || !aggregate.empty() || !is_first;
  }

  figure as_figure() {
    figure made{"Benchmarks", name, {google_alias(name)}};
    // That is how its users report CUDA events.
    if (contains(name, "/manual_time")) made.noise = gpu_noise;
    if (flaw.failed || (repetitions.empty() && aggregates.empty())) {
      std::tie(made.problem, made.failed, made.skipped) =
          std::tie(flaw.problem, flaw.failed, flaw.skipped);
      return made;
    }
    if (aggregates.contains("mean")) made.mean = aggregates["mean"];
    if (aggregates.contains("median")) made.median = aggregates["median"];
    made.own_error = mean_error(aggregates["stddev"], std::max(count, 2.0));
    if (!repetitions.empty()) take_samples(repetitions, made);
    if (!made.mean && !made.median) made.problem = "it has neither a mean nor a median.";
    if (!flaw.problem.empty()) made.remark = "some repetitions have no time";
    return made;
  }
};

// The benchmark's own name, and which aggregate the row is. Old versions only add to the name.
std::pair<std::string, std::string> google_identity(const json& row, const std::string& name) {
  const std::string aggregate = words_in(row, "aggregate_name");
  const std::size_t last = name.rfind('_');
  const bool is_aggregate =
      !row.contains("run_name") && last != std::string::npos &&
      words_in(row, "run_type") != "iteration" &&
      is_one_of(name.substr(last + 1), {"mean", "median", "stddev", "cv", "BigO", "RMS"});
  return is_aggregate ? std::pair(name.substr(0, last), name.substr(last + 1))
                      : std::pair(name, aggregate);
}

}  // namespace

figure_set from_google_benchmark(const json& all) {
  const json& context = member(all, "context");
  figure_set set{file_kinds::benchmarks,
                 words_in(context, "executable") == "kerntime" ? "kerntime" : "Google Benchmark"};
  if (context.contains("num_cpus")) set.cpu = words_in(context, "num_cpus") + " threads";
  if (member(context, "cpu_scaling_enabled") == true)
    set.caveats.emplace_back("was measured with CPU frequency scaling on, which adds noise.");
  std::vector<google_rows> benchmarks;
  std::map<std::pair<std::string, google_instance>, std::size_t> latest;
  each_row(list_in(all, "benchmarks"), "run_name", set,
           [&](const json& row, const std::string& given) {
             const auto [name, aggregate] = google_identity(row, given);
             if (!is_one_of(aggregate, {"", "mean", "median", "stddev"})) return;
             const google_instance instance{amount_in(row, "family_index"),
                                            amount_in(row, "per_family_instance_index")};
             const auto [known, is_new] = latest.try_emplace({name, instance});
             if (is_new || !benchmarks[known->second].is_continued_by(row, aggregate)) {
               known->second = benchmarks.size();
               benchmarks.push_back({name, instance});
             }
             benchmarks[known->second].add(row, aggregate);
           });
  // Random interleaving shuffles the rows, but namesakes must pair off in the program's order.
  std::ranges::stable_sort(benchmarks, {}, &google_rows::instance);
  std::map<std::string, int> uses;
  for (google_rows& one : benchmarks) {
    figure& added = set.figures.emplace_back(one.as_figure());
    if (const int use = ++uses[one.name]; use > 1) {
      added.name += text(" #{}", use);
      added.aliases.clear();
    }
  }
  return set;
}

}  // namespace kerntime::foreign
