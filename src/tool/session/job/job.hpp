#pragma once

#include <map>

#include "session/job/shared_timers.hpp"
#include "session/summary.hpp"

// One account of a job's ranks. Only lengths of time are compared, since hosts' clocks differ.
namespace kerntime {

struct rank_summary {
  u32 rank = 0;
  std::string host_name;
  run_row run;
  bool complete = true;
  ledger host;
  nanos gpu_busy{};
  nanos waiting{};      // for other ranks: in MPI, or behind NCCL's kernels
  nanos own_kernels{};  // all but NCCL's

  nanos own_work() const { return host.recorded() - waiting; }
  nanos kernel_work() const { return own_kernels; }
  nanos gpu_work() const {
    return host[category::launch] + host[category::kernel_wait] + host[category::copy] +
           host[category::mpi] - waiting;
  }
};

struct across_ranks {
  nanos least{}, median{}, most{};
  u32 most_rank = 0;
};

struct named_spread : across_ranks {
  std::string name;
};

// Something that takes longer on the slowest rank.
struct excess {
  std::string name;
  nanos there{};
  nanos elsewhere{};  // the median of the other ranks
};

struct slowest_rank {
  u32 rank = 0;
  std::string host_name;
  excess own_work;
  bool stands_out = false;
  bool by_gpu_work = false;          // only its time on GPU work stands out, so `own_work` is that
  std::vector<excess> ledger_lines;  // the largest difference first
  std::vector<excess> kernels;
};

struct job_summary {
  std::vector<std::string> command;
  u32 size = 0;
  bool is_light = false;  // the ranks traced different windows, so only their kernels compare
  std::vector<rank_summary> ranks;  // in order
  std::vector<u32> missing;
  std::vector<std::string> unreadable;  // a sentence for each file
  std::vector<std::string> left_out;    // the same, for files that are not of this job
  std::vector<std::pair<notice, std::vector<u32>>> notices;
  across_ranks wall, gpu_busy;
  ledger mean;
  std::array<across_ranks, categories.size()> lines;
  std::vector<named_spread> kernels;    // each rank's total, the largest first
  std::optional<slowest_rank> slowest;  // none for one rank, or if any was cut off
  std::vector<timer> timers;
  std::vector<std::string> gaps_in_audit;

  bool complete() const {
    return missing.empty() && std::ranges::all_of(ranks, &rank_summary::complete);
  }
  std::size_t wrong_timers() const {
    return static_cast<std::size_t>(std::ranges::count_if(timers, &timer::is_wrong));
  }
};

inline bool is_rank_of_several(const summary& run) { return run.place && run.place->ranks > 1; }

// Keeps little of each rank, so that recordings can be read one at a time.
class job_builder {
 public:
  // All must be ranks of one job.
  void add(const std::string& file, const summary& run);

  job_summary finish() &&;

 private:
  void find_slowest();

  job_summary job_;
  std::map<u32, rank_summary> ranks_;
  std::map<std::string, std::map<u32, nanos>> kernel_times_;  // by name and rank
  shared_timers timers_;
};

}  // namespace kerntime
