#include "session/launcher.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/machine.hpp"
#include "base/strings.hpp"

namespace kerntime {
namespace {

struct launcher_variables {
  const char* rank;
  const char* ranks;
  const char* mark;  // must be set too
  std::array<const char*, 2> job;
};

// Where the processes above do not show which launcher is innermost, the first is taken: torchrun
// may run under mpirun, mpirun in a pod that sets RANK, and either under Slurm. A batch script has
// SLURM_PROCID too, but only srun's tasks have a step.
constexpr std::array torchrun_job{"TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT"};
constexpr std::array<launcher_variables, 7> launchers{{
    {"RANK", "WORLD_SIZE", "TORCHELASTIC_RUN_ID", torchrun_job},
    {"RANK", "WORLD_SIZE", "LOCAL_RANK", torchrun_job},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", nullptr, {"PMIX_NAMESPACE", ""}},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", nullptr, {"SLURM_JOB_ID", ""}},
    {"PMI_RANK", "PMI_SIZE", nullptr, {"SLURM_JOB_ID", "PMI_JOBID"}},
    {"RANK", "WORLD_SIZE", nullptr, torchrun_job},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", nullptr, {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
}};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A process's "environ" or "cmdline". Empty if it may not be read.
std::vector<std::string> words_of(long pid, const char* list) {
  std::ifstream file(text("/proc/{}/{}", pid, list));
  std::vector<std::string> words;
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

long parent_of(long pid) {
  std::ifstream status(text("/proc/{}/status", pid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("PPid:")) return number_in<long>(trimmed(line.substr(5))).value_or(0);
  }
  return 0;
}

struct candidate {
  job_place place;
  int generations = 0;  // of processes between this one and the launcher
};

// MPICH's launcher gives the job no name, but its proxies on all hosts are told one address.
std::string job_name(const launcher_variables& launcher, long launcher_pid) {
  const std::vector<std::string> command = words_of(launcher_pid, "cmdline");
  const auto flag = std::ranges::find(command, "--control-port");
  if (flag != command.end() && flag + 1 != command.end()) return flag[1] + ".";
  return text("{}.{}", variable(launcher.job[0]), variable(launcher.job[1]));
}

std::optional<candidate> place_by(const launcher_variables& launcher) {
  const auto rank = number_in<u32>(variable(launcher.rank));
  const auto ranks = number_in<u32>(variable(launcher.ranks));
  if (!rank || !ranks || *rank >= *ranks || *ranks > most_ranks ||
      (launcher.mark != nullptr && variable(launcher.mark).empty()))
    return {};
  const auto inherited_from = [&](long pid) {
    const std::vector<std::string> settings = words_of(pid, "environ");
    return std::ranges::all_of(std::array{launcher.rank, launcher.ranks}, [&](const char* name) {
      return std::ranges::count(settings, text("{}={}", name, variable(name))) > 0;
    });
  };
  candidate found;
  long above = getppid();
  for (; above > 0 && inherited_from(above); above = parent_of(above)) ++found.generations;
  found.place = {*rank, *ranks, host_name(), job_name(launcher, above)};
  return found;
}

// The shell from `srun --pty` is a step's first task, but the other tasks do not run its commands.
bool is_in_slurms_shell() {
  const bool has_terminal = !variable("SLURM_PTY_PORT").empty() || isatty(STDIN_FILENO) != 0;
  return has_terminal && variable("SLURM_PROCID") == "0" &&
         number_in<long>(variable("SLURM_TASK_PID")) != getpid();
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

std::optional<job_place> find_job_place(const std::string& pattern) {
  std::vector<candidate> found;
  for (const launcher_variables& launcher : launchers) {
    if (auto one = place_by(launcher)) found.push_back(std::move(*one));
  }
  const auto step = place_by(launchers.back());
  if (step && !contains(pattern, "%r") && is_in_slurms_shell()) {
    std::erase_if(found, [&](const candidate& one) {  // srun may set PMI's variables too
      return one.generations >= step->generations && one.place.rank == 0 &&
             one.place.ranks == step->place.ranks;
    });
  }
  if (found.empty()) return {};
  // A job of one rank says nothing of which process this is.
  return std::ranges::min(
             found, {}, [](auto& one) { return std::pair(one.place.ranks == 1, one.generations); })
      .place;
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
