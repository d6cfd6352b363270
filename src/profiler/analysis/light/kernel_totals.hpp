#pragma once

#include <map>

#include "analysis/kernel_table.hpp"

namespace kerntime {

// A kernel that a light recording counted, but never traced.
struct untraced_kernel {
  std::string name;
  u64 count = 0;
};

// A light recording counts every launch, and times those in its windows. This scales the times up.
// Give it each slice in turn.
class total_estimator {
 public:
  explicit total_estimator(const run_index& run) : run_(run) {}

  void add(const slice& rows);
  // It leaves the longest total first.
  std::vector<untraced_kernel> scale_up(std::vector<kernel_summary>& kernels) const;

 private:
  // Windows are dealt out among these, whose differences then show how far a mean may be off.
  static constexpr std::size_t batches = 8;

  struct kernel_part {
    u64 count = 0;
    std::array<nanos, batches> time{};
    double squares = 0;
  };
  struct traced_source {
    std::array<u64, batches> launches{};
    std::map<string_id, kernel_part> kernels;
  };
  using source_key = std::pair<u32, launch_source>;  // with its process

  static double error_of_mean(const traced_source& source, const kernel_part& part);

  const run_index& run_;
  std::map<source_key, traced_source> sources_;
};

// Any of the kernels might have taken the time between the windows that nothing explains.
void allow_for(nanos unexplained, std::vector<kernel_summary>& kernels);

// As the recorder counted it. Nothing for a call that launched no kernel or graph.
std::optional<launch_source> source_of(const run_facts& run, const thread_rows& thread,
                                       std::size_t call);

}  // namespace kerntime
