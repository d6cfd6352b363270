#include "collect/launcher.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

struct launcher_variables {
  const char* rank;
  const char* ranks;
  std::array<const char*, 2> job;
};

// The innermost launcher comes first: torchrun may run under mpirun, and mpirun under Slurm. A
// batch script has SLURM_PROCID too, but only srun's tasks have a step.
constexpr std::array<launcher_variables, 5> launchers{{
    {"RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"}},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE", ""}},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {"SLURM_JOB_ID", ""}},
    {"PMI_RANK", "PMI_SIZE", {"SLURM_JOB_ID", "PMI_JOBID"}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
}};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string expanded(std::string_view pattern, const auto& value_of) {
  std::string path;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_field =
        pattern[i] == '%' && i + 1 < pattern.size() && contains("rhp%", pattern.substr(i + 1, 1));
    if (!is_field) {
      path += pattern[i];
    } else {
      path += pattern[++i] == '%' ? "%" : value_of(pattern[i]);
    }
  }
  return path;
}

// A wrapper script may have put either into the name itself.
bool names_rank_or_process(std::string_view path, u32 rank) {
  for (std::size_t at = 0; at < path.size(); ++at) {
    const std::size_t end = std::min(path.find_first_not_of("0123456789", at), path.size());
    const auto number = number_in<long>(path.substr(at, end - at));
    if (number == rank || number == getpid() || number == getppid()) return true;
    at = end;
  }
  return false;
}

}  // namespace

std::optional<job_place> find_job_place() {
  for (const launcher_variables& launcher : launchers) {
    const auto rank = number_in<u32>(variable(launcher.rank));
    const auto ranks = number_in<u32>(variable(launcher.ranks));
    if (rank && ranks && *rank < *ranks && *ranks <= most_ranks)
      return job_place{*rank, *ranks, host_name(),
                       text("{}.{}", variable(launcher.job[0]), variable(launcher.job[1]))};
  }
  return {};
}

std::string recording_path(const std::string& pattern, const std::optional<job_place>& place) {
  std::string path = expanded(pattern, [&](char field) {
    if (field == 'h') return host_name();
    if (field == 'p') return std::to_string(getpid());
    if (!place) {
      throw error(text("'{}' needs a rank for %r, and no launcher has set one", pattern),
                  "Put kerntime after mpirun, srun or torchrun, or use %h and %p");
    }
    return std::to_string(place->rank);
  });
  if (place && place->ranks > 1 && path != "/dev/null" &&
      !names_rank_or_process(path, place->rank)) {
    throw error(text("all {} ranks would write to '{}'", place->ranks, path),
                "Put the rank in the name, as in -o 'out/%r.kerntime'");
  }
  return path;
}

std::string every_recording(const std::string& pattern) {
  return expanded(pattern, [](char) { return std::string("*"); });
}

}  // namespace kerntime
