#pragma once

#include "kerntime/results.hpp"
#include "render/document.hpp"

namespace kerntime {

struct exported_benchmark {
  std::string name;
  std::vector<duration> samples;  // in the order taken; none if it has a problem
  duration median{};
  std::optional<duration> cpu_time;  // the samples themselves, if there is no other
  std::string problem;
  bool skipped = false;
};

// JSON that Google Benchmark's compare.py accepts. Runs of samples become its repetitions.
void render_google_benchmark(const std::vector<exported_benchmark>& benchmarks,
                             const text_sink& write);

}  // namespace kerntime
