#include "results/google_benchmark.hpp"

#include "base/json_text.hpp"
#include "stats/estimate.hpp"

namespace kerntime {
namespace {

constexpr std::size_t most_repetitions = 20;  // its U test wants at least nine

}  // namespace

void render_google_benchmark(const std::vector<exported_benchmark>& benchmarks,
                             const text_sink& write) {
  json rows = json::array();
  for (const exported_benchmark& one : benchmarks) {
    const std::size_t repetitions = std::min(one.samples.size(), most_repetitions);
    const auto add = [&](duration time, std::size_t iterations, const json& more) {
      rows.push_back({{"name", one.name},
                      {"family_index", &one - benchmarks.data()},
                      {"per_family_instance_index", 0},
                      {"run_name", one.name},
                      {"run_type", "iteration"},
                      {"repetitions", repetitions},
                      {"threads", 1},
                      {"iterations", iterations},
                      {"real_time", time.count()},
                      {"cpu_time", one.cpu_time.value_or(time).count()},
                      {"time_unit", "ns"}});
      rows.back().update(more);
    };
    if (repetitions == 0) {
      add({}, 0,
          {{one.skipped ? "skipped" : "error_occurred", true},
           {one.skipped ? "skip_message" : "error_message", one.problem}});
    }
    for (std::size_t r = 0; r < repetitions; ++r) {
      const auto edge = [&](std::size_t at) {
        return one.samples.data() + at * one.samples.size() / repetitions;
      };
      const estimate batch = estimate_median({edge(r), edge(r + 1)});
      add(batch.median, batch.samples.size(), {{"repetition_index", r}});
    }
    if (repetitions > 1) {
      add(one.median, repetitions,
          {{"name", one.name + "_median"},
           {"run_type", "aggregate"},
           {"aggregate_name", "median"},
           {"aggregate_unit", "time"}});
    }
  }
  const json context{{"executable", "kerntime"}, {"json_schema_version", 1}};
  write(json_text({{"context", context}, {"benchmarks", rows}}) + "\n");
}

}  // namespace kerntime
